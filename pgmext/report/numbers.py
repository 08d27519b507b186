"""Numbers as a reader wants them."""

import math
from decimal import Decimal
from typing import SupportsFloat

_MOST_DECIMALS = 6


def format_probability(probability: SupportsFloat, *, signed: bool = False) -> str:
    """Three significant digits, or what it takes for only one to read 1.000.

    Zeros past the third decimal are left off. With `signed`, the number is a change in a
    probability, and a rise gets a plus sign.

    See Also
    --------
    format_number : For numbers of any size.

    Examples
    --------
    >>> [format_probability(p) for p in (27 / 76, 0.05, 0.00252, 3e-40, 0, 0.99996, 1 - 1e-9, 1)]
    ['0.355', '0.050', '0.00252', '3.00e-40', '0.000', '0.99996', '>0.999999', '1.000']
    >>> [format_probability(change, signed=True) for change in (0.2136, -0.00252, 0)]
    ['+0.214', '-0.00252', '0.000']
    """
    p = float(probability)
    sign = "+" if signed and p > 0 else ""
    if 0 < abs(p) <= 0.0009995:
        return f"{sign}{p:.2e}"
    if 0 < abs(p) < 0.1:
        return sign + f"{p:.3g}".ljust(len("-0.000" if p < 0 else "0.000"), "0")
    if signed or not 1e-13 < 1 - p < 0.001:  # any nearer to one is rounding error
        return f"{sign}{p:z.3f}"
    spellings = (f"{p:.{decimals}f}" for decimals in range(3, _MOST_DECIMALS + 1))
    return next((text for text in spellings if text[0] == "0"), ">0." + "9" * _MOST_DECIMALS)


def format_number(number: SupportsFloat, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only for the very large or small.

    See Also
    --------
    format_probability

    Examples
    --------
    >>> [format_number(x) for x in (0.5, -13.931, 12345.6, 0, 2.5e-7, 3e12)]
    ['0.500', '-13.9', '12,346', '0', '2.50e-07', '3.00e+12']
    """
    x = float(number)
    if x == 0 or not math.isfinite(x):
        return f"{x:zg}"
    scientific = f"{x:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{x:,.{max(digits - 1 - exponent, 0)}f}" if -4 < exponent < 9 else scientific


def format_log_probability(log_probability: float) -> str:
    """The probability with this logarithm, even where it is too small for a float.

    See Also
    --------
    format_probability

    Examples
    --------
    >>> format_log_probability(-1), format_log_probability(-1000)
    ('0.368', '5.1e-435')
    """
    if -math.inf < log_probability < -690:
        return f"{Decimal(log_probability).exp():.1e}"
    return format_probability(math.exp(log_probability))


def contrast(first: float, second: float) -> tuple[str, str]:
    """Two probabilities, with the digits that it takes to tell them apart.

    See Also
    --------
    format_probability

    Examples
    --------
    >>> contrast(0.51364, 0.51358), contrast(0.5, 0.5)
    (('0.51364', '0.51358'), ('0.500', '0.500'))
    """
    usual = format_probability(first), format_probability(second)
    longer = ((f"{first:#.{digits}g}", f"{second:#.{digits}g}") for digits in range(3, 17))
    return usual if usual[0] != usual[1] else next(((a, b) for a, b in longer if a != b), usual)
