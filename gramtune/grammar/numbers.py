"""The ways to say a string of digits in English. Each reading is words joined by spaces."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NAMES = dict(enumerate(_SMALL.split())) | dict(zip(range(20, 100, 10), _TENS.split(), strict=True))
SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_LONGEST_CARDINAL = 12
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def cardinals(digits: str) -> list[str]:
    """As a quantity: 105 is "one hundred five", "one hundred and five", "a hundred five"..."""
    if len(digits) > _LONGEST_CARDINAL:
        return digit_by_digit(digits)
    readings = [_cardinal(int(digits), joint) for joint in ("", "and ")]
    return readings + ["a" + text[3:] for text in readings if text.startswith("one ")]


def digit_by_digit(digits: str) -> list[str]:
    reading = " ".join(NAMES[int(digit)] for digit in digits)
    return [reading, reading.replace("zero", "oh")]


def integers(digits: str) -> list[str]:
    """Digits that may be a quantity, a year, a room or a code, with the usual reading first."""
    if digits.startswith("0"):
        return digit_by_digit(digits)
    if len(digits) not in (3, 4):
        return cardinals(digits) + digit_by_digit(digits)
    head, tail = int(digits[:-2]), int(digits[-2:])
    is_round = len(digits) == 4 and head % 10 == 0
    pairs = [] if is_round and not tail else [f"{_cardinal(head)} {pair(tail) or 'hundred'}"]
    is_year = 11 <= head <= 20 and not (is_round and tail < 10)
    readings = pairs + cardinals(digits) if is_year else cardinals(digits) + pairs
    return readings + digit_by_digit(digits)


def pair(number: int) -> str:
    """The last two digits of a year or a time: nothing, "oh five" or "thirty"."""
    return "" if number == 0 else f"{'oh ' if number < 10 else ''}{_cardinal(number)}"


def ordinal(reading: str) -> str:
    head, space, last = reading.rpartition(" ")
    regular = last[:-1] + "ieth" if last.endswith("y") else last + "th"
    return head + space + _IRREGULAR_ORDINALS.get(last, regular)


def plural(reading: str) -> str:
    if reading.endswith("y"):
        return reading[:-1] + "ies"
    return reading + ("es" if reading.endswith("x") else "s")


def _cardinal(number: int, joint: str = "") -> str:
    if number in NAMES:
        return NAMES[number]
    if number < 100:
        return f"{NAMES[number - number % 10]} {NAMES[number % 10]}"
    scale = next(scale for scale in SCALES if scale <= number)
    count, rest = divmod(number, scale)
    head = f"{_cardinal(count, joint)} {SCALES[scale]}"
    return f"{head} {joint if rest < 100 else ''}{_cardinal(rest, joint)}" if rest else head
