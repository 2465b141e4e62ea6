/** @import { Label, Text } from "../../types.js" */
import { send, takeBack } from "../../core/outbox.js";
import { tell } from "../../parts/news.js";

/**
 * Gives an answer that replaces everybody's, and offers to undo it.
 * @param {Text} text
 * @param {Label | null} label null takes the label away
 * @param {() => void} [onUndone]
 */
export function settle({ id }, label, onUndone) {
  const answers = send("review", [{ id, ...(label ?? { withdraw: true }) }]);
  tell(label ? "This label now counts." : "The label was removed.", () => {
    takeBack("review", answers);
    onUndone?.();
  });
}
