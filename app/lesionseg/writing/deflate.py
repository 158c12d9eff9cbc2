"""A mask's runs as a zlib stream (RFC 1950 and 1951), without drawing its pixels.

Each stretch of one value is that byte, then copies of the byte before. The code is chosen so that the longest copy
is two zero bits, so only each stretch's beginning has to be written into a buffer of zeros.
"""

import numpy as np
from numpy.typing import NDArray

_LONGEST_COPY, _LONGEST_COPY_BITS = 258, 2
_END_OF_BLOCK, _LONGEST_COPY_SYMBOL = 256, 285
_SIX_BIT_SYMBOLS = [0, 1, 255, *range(_END_OF_BLOCK, _LONGEST_COPY_SYMBOL)]  # 1 is there to complete the code
_ADLER_MODULUS = 65521


def _number(value: int, width: int) -> str:
    """As all the bits here: in the stream's order."""
    return f"{value:0{width}b}"[::-1][:width]


def _symbol(symbol: int) -> str:
    return f"1{_SIX_BIT_SYMBOLS.index(symbol):05b}"


def _beginning(value: int, repeats: int) -> str:
    if repeats < 3:
        return _symbol(value) * (1 + repeats)
    extra_bits = max(0, (repeats - 3).bit_length() - 3)
    step, extra = divmod(repeats - 3, 2**extra_bits)
    return _symbol(value) + _symbol(257 + 4 * extra_bits + step) + _number(extra, extra_bits) + "0"


def _header() -> str:
    """Of one last block with its own code, of 286 symbols and two distances."""
    code_of_length = {0: "0", 1: "10", 6: "11"}
    length_order = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1)
    lengths = [6 * (symbol in _SIX_BIT_SYMBOLS) for symbol in range(_LONGEST_COPY_SYMBOL)] + [1, 1, 1]
    fields = [(1, 1), (2, 2), (286 - 257, 5), (2 - 1, 5), (len(length_order) - 4, 4)]
    fields += [(len(code_of_length.get(length, "")), 3) for length in length_order]
    return "".join([*(_number(*field) for field in fields), *map(code_of_length.__getitem__, lengths)])


# By value and by the repeats left over after the longest copies; then nothing, the end, and the header bit by bit.
_TOKENS = [_beginning(value, repeats) for value in (0, 255) for repeats in range(_LONGEST_COPY)]
_NOTHING, _END, _ZERO_BIT = range(len(_TOKENS), len(_TOKENS) + 3)
_TOKENS += ["", _symbol(_END_OF_BLOCK), "0", "1"]
_VALUES, _WIDTHS = np.array([(int(bits[::-1] or "0", 2), len(bits)) for bits in _TOKENS]).T
_HEADER = np.array([_ZERO_BIT + int(bit) for bit in _header()])


def _adler32(starts: NDArray[np.int64], stops: NDArray[np.int64], size: int) -> int:
    counts = stops - starts
    total, weighted = int(counts.sum()), int((counts * (2 * size + 1 - starts - stops) // 2).sum())
    return (size + 255 * weighted) % _ADLER_MODULUS << 16 | (1 + 255 * total) % _ADLER_MODULUS


def deflated_runs(starts: NDArray[np.int64], stops: NDArray[np.int64], size: int) -> bytes:
    """`size` bytes that are 255 from each start up to its stop, and 0 elsewhere."""
    lengths = np.diff(np.stack([starts, stops], axis=1).ravel(), prepend=0, append=size)
    copies, tokens = np.divmod(lengths - 1, _LONGEST_COPY)
    tokens[1::2] += _LONGEST_COPY
    tokens[lengths == 0], copies[lengths == 0] = _NOTHING, 0
    tokens = np.concatenate([_HEADER, tokens, [_END]])
    widths = _WIDTHS[tokens]
    widths[len(_HEADER) : -1] += _LONGEST_COPY_BITS * copies
    ends = widths.cumsum()
    offsets, byte_count = ends - widths, (int(ends[-1]) + 7) // 8
    words = np.zeros(byte_count // 4 + 2, np.int64)  # each holds 32 bits, and what overflows into the next
    np.add.at(words, offsets >> 5, _VALUES[tokens] << (offsets & 31))
    words[1:] |= words[:-1] >> 32
    return b"\x78\x01" + words.astype("<u4").tobytes()[:byte_count] + _adler32(starts, stops, size).to_bytes(4)
