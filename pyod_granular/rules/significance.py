"""Whether a rule could hold by chance."""

ALARM = 4.0  # nats: worth a second look
SURE = 7.0  # nats: enough where one cell in a thousand is wrong
MOST_ERRORS = 0.125  # of a column; a larger group is taken for true
