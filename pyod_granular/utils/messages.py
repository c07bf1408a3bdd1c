"""Messages that name keyword options, so that the command can name its flags instead."""


class Message(str):
    """What happened, and then advice. Only the advice names options, as in `header_row=0`.

    Users' text belongs in the first part, which nobody rewords.
    """

    advice: str

    def __new__(cls, fact: str, advice: str = "") -> "Message":
        message = super().__new__(cls, f"{fact} {advice}" if advice else fact)
        message.advice = advice
        return message


def refusal(fact: str, advice: str) -> ValueError:
    return ValueError(Message(fact, advice))
