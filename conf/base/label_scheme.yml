# Optional. The page, the sheets and Label Studio offer these names before any label exists.
# The model reads each intent's name and description too, so use plain words.
#
# intents:
#   transfer_money: Sends money to a person or another account
#   block_card: Reports a card as lost or stolen
# slots:
#   amount: The number alone, without its currency
#   payee: Who gets the money
#
# A text that fits no intent is `out_of_scope`, which is always offered.
#
# A slot's known values, each with its synonyms. A slot that matches one gains `canonical`.
#
# values:
#   account:
#     savings: [savings account, rainy day fund]
#
# Old name: new name. Two old names may share a new one. The store keeps what people wrote.
#
# rename_intents:
#   send_money: transfer_money
# rename_slots:
#   recipient: payee
#
# An intent that is split is retired, and its texts go to review for one of its parts.
#
# split_intents:
#   card: [card_lost, card_expired]
