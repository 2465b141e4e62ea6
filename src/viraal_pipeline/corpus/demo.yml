# Synthetic and model-labelled. The generator keeps every third phrasing and value for the test set.
openers: ["hi, ", "hello ", "good morning, ", "please ", "quick one: ", "hey, ", "sorry, ", "ok so ", "excuse me, "]
closers: [" please", ", thanks", " thank you", "!", " if you can", " for me", ".", " asap", ", cheers"]

values:
  account: [savings, checking, current, joint, business, holiday, everyday, student, pension]
  amount: ["20", "150", "75", "1,200", fifty, "9.99", "300", two hundred, "42.50", "5000", ten, "860"]
  currency: [euros, dollars, francs, pounds, yen, kroner, pesos, Canadian dollars, rupees]
  payee: [Anna, Mr Okafor, Zoë, my landlord, Priya Nair, my sister, Tom, Dr Haddad, Li Wei, Marta Silva, grandma, the plumber]
  date: [today, tomorrow, on Friday, next Monday, on 3 May, this evening, next week, on the 15th, at the end of the month]
  period: [last month, this year, March, the past week, last quarter, the last 30 days, December, "2023", the summer]
  card: [debit, credit, prepaid, Visa, travel, virtual, gold, company, Mastercard]
  city: [Oslo, Lisbon, Nairobi, New York, Leeds, São Paulo, Lyon, Osaka, Cape Town, Toronto, Kraków, Mumbai]
  merchant: [Corner Market, FuelStop, Bookhaven, City Gym, Pizza Porto, StreamBox, Green Grocer, SkyRail, Café Luna]
  bill: [electricity, phone, water, gas, internet, council tax, rent, insurance, broadband]

intents:
  transfer_money:
    share: 20
    phrasings:
      - send {amount} {currency} to {payee}
      - transfer {amount} {currency} from my {account} account to {payee} {date}
      - wire {payee} {amount} {currency} {date}
      - pay {payee} {amount} {currency}
      - move {amount} into my {account} account
      - "{payee} needs {amount} out of my {account} account"
      - I want to send some money to {payee} {date}
      - can you get {amount} over to {payee}
      - I owe {payee} {amount} {currency}, settle it
  check_balance:
    share: 14
    phrasings:
      - what is the balance of my {account} account
      - how much is in {account}
      - tell me what is left in the {account} account
      - do I have more than {amount} {currency} in {account}
      - show my {card} card balance
      - can I afford {amount} {currency} from {account} {date}
  list_transactions:
    share: 12
    phrasings:
      - show my transactions for {period}
      - what did I spend at {merchant} in {period}
      - list everything I bought from {merchant}
      - recent payments on my {card} card
      - how much went out of {account} in {period}
      - I'd like to see my {account} activity over {period}
  pay_bill:
    share: 11
    phrasings:
      - pay my {bill} bill {date}
      - the {bill} bill is due, pay it from {account}
      - settle the {bill} invoice of {amount} {currency}
      - use my {card} card for the {bill} bill
      - schedule {amount} for {bill} {date}
      - take care of this month's {bill} {date}
  block_card:
    share: 8
    phrasings:
      - block my {card} card
      - I lost my {card} card in {city}
      - somebody stole my wallet in {city}, stop the {card} card
      - freeze the {card} card {date}
      - my {card} card is missing since I went to {merchant}
      - make sure nobody can use my {card} card
  dispute_charge:
    share: 8
    phrasings:
      - I don't recognise the {amount} {currency} charge from {merchant}
      - "{merchant} charged me twice"
      - I never bought anything at {merchant} in {city}
      - dispute the {merchant} payment on my {card} card
      - I want a refund of {amount} from {merchant}
      - that {amount} {currency} debit wasn't me
  find_branch:
    share: 6
    phrasings:
      - where is the nearest branch in {city}
      - find a cash machine near {merchant}
      - is there an office of yours around {city}
      - is the {city} branch open {date}
      - where can I withdraw {currency} in {city}
      - directions to an ATM in {city}
  exchange_rate:
    share: 6
    phrasings:
      - what is the rate for {currency} {date}
      - how much is {amount} {currency} in {currency}
      - convert {amount} {currency} to {currency}
      - what would I get for {amount} {currency}
      - exchange rate from {currency} to {currency}
      - are {currency} cheap {date}
  travel_notice:
    share: 5
    phrasings:
      - I am travelling to {city} {date}
      - let my {card} card work in {city}
      - heads up, I fly to {city} {date}
      - add a travel notice for {city}
      - I will use my {card} card abroad {date}
      - don't flag payments from {city}, I'm on holiday
  request_statement:
    share: 4
    phrasings:
      - send me a statement for {period}
      - I need the {account} statement for {period}
      - can I get a PDF of my {account} account for {period}
      - email the {card} card statement
      - download my statements from {period}
      - my accountant wants the paperwork for {period}
  change_limit:
    share: 3
    phrasings:
      - raise my {card} card limit to {amount}
      - lower the daily limit to {amount} {currency}
      - cap spending on the {card} card at {amount} {currency}
      - set my overdraft on {account} to {amount}
      - I need a higher limit {date}
      - allow withdrawals up to {amount} {currency}
  open_account:
    share: 2
    phrasings:
      - open a {account} account
      - I want a new {account} account in {currency}
      - how do I sign up for a {account} account
      - can I start a {account} account {date}
      - set up another account with {amount} {currency}
      - I'd like to apply for an account in {city}
