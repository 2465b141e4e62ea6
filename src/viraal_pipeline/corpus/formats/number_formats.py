"""A number as a spreadsheet in English shows it under a format code, such as `0%` or `d-mmm`.

A spreadsheet turns the message `10%` into 0.1, and only the cell's format remembers the rest.
"""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

Token = tuple[str, str]  # a group of `_TOKEN`, and its text

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|_(?P<space>.)|\*(?P<fill>.)|(?P<section>;)'
    r"|\[(?P<elapsed>h+|m+|s+)\]|\[(?P<condition>[<>=]+-?[\d.]+)\]|\[\$(?P<currency>[^\]]*)\]"
    r"|\[(?P<colour>black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]"
    r"|(?P<general>general|@)|(?P<date>am/pm|y+|m+|d+|h+|s+)|(?P<exponent>e[+-])"
    r"|(?P<digit>[0#?])|(?P<sign>[.,%/])|(?P<unknown>[\[abeg])|(?P<text>.)",
    re.IGNORECASE | re.DOTALL,
)
_TESTS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
# The ends of the ids of English locales, and the system's own date and time.
_ENGLISH = re.compile(r"|.*09|en-.*|f[48]00|x-sys.*", re.IGNORECASE)
_EMPTY_DIGIT = {"0": "0", "#": "", "?": " "}
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(number: float, code: str, epoch: datetime) -> str:
    """`epoch` is the day 0 of dates. Raise ValueError for a format that we cannot follow."""
    if code == "General":
        return _general(number)
    tokens, is_signed = _section(number, _sections(code))
    kinds = {kind for kind, _ in tokens}
    if "unknown" in kinds:
        raise ValueError(code)
    if kinds & {"date", "elapsed"}:
        return _date(number, tokens, epoch).strip()
    text = _number(abs(number), tokens).strip()
    return f"-{text}" if is_signed and number < 0 and re.search("[1-9]", text) else text


@lru_cache
def _sections(code: str) -> list[list[Token]]:
    sections: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(code):
        kind = match.lastgroup or ""
        if kind == "section":
            sections.append([])
        elif kind not in ("colour", "fill"):
            sections[-1].append((kind, match[kind]))
    if len(sections) > 1 and ("general", "@") in sections[-1]:
        sections.pop()  # the one for texts
    return sections[:3]


def _section(number: float, sections: list[list[Token]]) -> tuple[list[Token], bool]:
    """The one that applies, and whether it leaves the minus sign to us."""
    if any(kind == "condition" for kind, _ in sections[0]):
        for tokens in sections:
            conditions = (text for kind, text in tokens if kind == "condition")
            tests = [(text.rstrip("-.0123456789"), text.lstrip("<>=")) for text in conditions]
            if all(_TESTS[test](number, float(limit)) for test, limit in tests):
                return tokens, True
        raise ValueError("no section applies")
    if number < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2 if number == 0 and len(sections) > 2 else 0], True


def _literal(kind: str, text: str) -> str:
    return {"space": " ", "condition": "", "currency": text.partition("-")[0]}.get(kind, text)


def _general(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.15G}"


def _number(number: float, tokens: list[Token]) -> str:
    digits = [position for position, (kind, _) in enumerate(tokens) if kind == "digit"]
    if not digits:
        return "".join(_general(number) if k == "general" else _literal(k, t) for k, t in tokens)
    value = Decimal(_general(number)) * 100 ** tokens.count(("sign", "%"))
    if ("sign", "/") in tokens[digits[0] :] and (fraction := _fraction(value, tokens)):
        return fraction
    whole, *rest = _split(tokens, "exponent")
    if not rest:
        return _fixed(value, whole)
    step = max(1, sum(kind == "digit" for kind, _ in _split(whole, "sign", ".")[0]))
    n_decimals = sum(kind == "digit" for kind, _ in whole) - step
    precision = value.adjusted() % step + 1 + max(0, n_decimals)
    value = Context(prec=precision, rounding=ROUND_HALF_UP).plus(value)
    power = value.adjusted() // step * step if value else 0
    mark = tokens[len(whole)][1]  # E+ or E-
    sign = "-" if power < 0 else mark[1].strip("-")
    mantissa, exponent = _fixed(value.scaleb(-power), whole), _fixed(Decimal(abs(power)), rest[0])
    return mantissa + mark[0] + sign + exponent


def _split(tokens: list[Token], kind: str, text: str = "") -> list[list[Token]]:
    """At the first such token, if any."""
    for position, token in enumerate(tokens):
        if token[0] == kind and token[1].startswith(text):
            return [tokens[:position], tokens[position + 1 :]]
    return [tokens]


def _fixed(value: Decimal, tokens: list[Token]) -> str:
    # A comma between digits groups thousands; after the last, it divides by a thousand.
    pattern = "".join(text if kind in ("digit", "sign") else " " for kind, text in tokens)
    is_grouped = re.search(r"[0#?],[0#?]", pattern) is not None
    value = value.scaleb(-3 * sum(map(len, re.findall(r"(?<=[0#?]),+(?![0#?])", pattern))))
    before, *after = _split([token for token in tokens if token != ("sign", ",")], "sign", ".")
    places = [text for part in after for kind, text in part if kind == "digit"]
    rounded = _ROUNDING.quantize(value, Decimal(1).scaleb(-len(places)))
    integer, _, decimals = f"{rounded:f}".partition(".")
    integer, decimals = integer.lstrip("0"), decimals.rstrip("0")

    slots = [text for kind, text in before if kind == "digit"]
    padding = slots[: max(0, len(slots) - len(integer))]
    filled = [*(_EMPTY_DIGIT[slot] for slot in padding), *integer]
    if is_grouped:
        filled = [
            d + "," * (d.isdigit() and i > 0 and i % 3 == 0) for i, d in enumerate(filled[::-1])
        ][::-1]
    first = len(filled) - len(slots) + 1  # the first place takes the digits that have none
    text = _fill(before, ["".join(filled[:first]), *filled[first:]]) + ("" if slots else integer)
    for part in after:
        blanks = [_EMPTY_DIGIT[place] for place in places[len(decimals) :]]
        text += "." + _fill(part, [*decimals, *blanks])
    return text


def _fill(tokens: list[Token], digits: list[str]) -> str:
    waiting = iter(digits)
    return "".join(next(waiting) if kind == "digit" else _literal(kind, t) for kind, t in tokens)


def _fraction(value: Decimal, tokens: list[Token]) -> str | None:
    code = "".join(_literal(*token) for token in tokens)
    if not (match := re.fullmatch(r"(?P<whole>[#0] )?[?#]+/(?P<below>\?+|[1-9]\d*)", code)):
        if "?" in code or "#/" in code:
            raise ValueError(code)
        return None  # as in 00/00/0000
    whole, rest = divmod(Fraction(value), 1) if match["whole"] else (0, Fraction(value))
    if match["below"].isdigit():
        above, below = int(rest * int(match["below"]) + Fraction(1, 2)), int(match["below"])
    else:
        above, below = rest.limit_denominator(10 ** len(match["below"]) - 1).as_integer_ratio()
    if match["whole"] and above % below == 0:
        return str(whole + above // below)
    return f"{whole or ''} {above}/{below}"


def _date(days: float, tokens: list[Token], epoch: datetime) -> str:
    codes = [text.lower() for kind, text in tokens if kind in ("date", "elapsed")]
    locales = (text.partition("-")[2] for kind, text in tokens if kind == "currency")
    has_names = any(code.startswith(("mmm", "ddd", "am")) for code in codes)
    if days < 0 or (has_names and not all(map(_ENGLISH.fullmatch, locales))):
        raise ValueError("not an English date")
    n_decimals = sum(kind == "digit" for kind, _ in tokens)
    passed = timedelta(seconds=round(days * 86_400, n_decimals or (0 if "ss" in codes else 3)))
    time, text, seen = epoch + passed, "", 0
    decimals = iter(f"{time.microsecond:06}".ljust(n_decimals, "0"))
    for kind, token in tokens:
        if kind == "elapsed":
            unit = {"h": 3600, "m": 60, "s": 1}[codes[seen][0]]
            text += str(int(passed.total_seconds() // unit)).zfill(len(token))
        elif kind == "date":
            text += _date_part(time, codes, seen)
        else:
            text += next(decimals) if kind == "digit" else _literal(kind, token)
        seen += kind in ("date", "elapsed")
    return text


def _date_part(time: datetime, codes: list[str], position: int) -> str:
    before, code, after = ["", *codes, ""][position : position + 3]
    letter, width = code[0], len(code)
    if letter == "a":
        return "AM" if time.hour < 12 else "PM"
    if letter == "y":
        return str(time.year)[0 if width > 2 else 2 :]
    if letter in "md" and width > 2:
        name = time.strftime("%B" if letter == "m" else "%A")
        return {"mmm": name[:3], "ddd": name[:3], "mmmmm": name[0]}.get(code, name)
    is_minute = before.startswith("h") or after.startswith("s")
    number = {
        "m": time.minute if is_minute else time.month,
        "d": time.day,
        "h": (time.hour - 1) % 12 + 1 if "am/pm" in codes else time.hour,
        "s": time.second,
    }[letter]
    return str(number).zfill(min(width, 2))
