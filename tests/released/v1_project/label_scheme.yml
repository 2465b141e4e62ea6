rename_intents:
  send_money: transfer_money
