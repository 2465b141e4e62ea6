# Optional. These names fill the drop-down and Label Studio before any label exists.
#
# intents:
#   transfer_money: Sends money to a person or another account
#   other: A real message that none of the intents covers
# slots:
#   amount: The number alone, without its currency
#   payee: Who gets the money
#
# Old name: new name. Two old names may share a new one. The store keeps what people wrote.
#
# rename_intents:
#   send_money: transfer_money
# rename_slots:
#   recipient: payee
