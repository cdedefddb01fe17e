"""Makes Parquet files byte by byte, for what DuckDB does not write. As a program, it saves seeds for the fuzzer."""
import gzip
import struct
import sys
import zlib
from pathlib import Path

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED = range(8)
PLAIN, RLE, BIT_PACKED, DELTA, DELTA_LENGTHS, DELTA_PREFIXES, DICTIONARY, SPLIT = 0, 3, 4, 5, 6, 7, 8, 9
REQUIRED, OPTIONAL, REPEATED = range(3)
GZIP = 2


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number):
    return varint(number * 2 if number >= 0 else -number * 2 - 1)


def thrift(value):
    """The compact type and bytes of a number, bytes, a list, or a struct given as {id: value}."""
    if isinstance(value, int):
        return 6, zigzag(value)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        items = [thrift(each) for each in value]
        return 9, bytes([0xF0 | (items[0][0] if items else 12)]) + varint(len(items)) + b"".join(b for _, b in items)
    fields = [(number, *thrift(each)) for number, each in sorted(value.items())]
    return 12, b"".join(bytes([kind]) + zigzag(number) + body for number, kind, body in fields) + b"\0"


def pack(numbers, width):
    whole = sum(number << i * width for i, number in enumerate(numbers))
    return whole.to_bytes((len(numbers) + 7) // 8 * width, "little")


def runs(numbers, width):
    return varint((len(numbers) + 7) // 8 * 2 + 1) + pack(numbers, width)


def sized(content):
    return struct.pack("<I", len(content)) + content


def deltas(numbers):
    """For 2 to 33 numbers. The widths of the unused miniblocks are arbitrary, as the format allows."""
    steps = [b - a for a, b in zip(numbers, numbers[1:])]
    offsets = [step - min(steps) for step in steps]
    width = max(offsets).bit_length()
    head = varint(128) + varint(4) + varint(len(numbers)) + zigzag(numbers[0]) + zigzag(min(steps))
    return head + bytes([width, 99, 99, 99]) + pack(offsets + [0] * (32 - len(offsets)), width)


def page(count, values, encoding=PLAIN, definitions=b"", repetitions=b"", version=1, level_encoding=RLE, codec=0,
         header=None):
    """A data page, or with version 0 a dictionary. It has a checksum."""
    compress = gzip.compress if codec == GZIP else bytes
    if version == 2:
        levels = repetitions + definitions
        size, body = len(levels + values), levels + compress(values)
        fields = {1: 3, 8: {1: count, 2: 0, 3: count, 4: encoding, 5: len(definitions), 6: len(repetitions)}}
    else:
        levels = [each if level_encoding == BIT_PACKED else sized(each) for each in (repetitions, definitions) if each]
        plain = b"".join(levels) + values
        size, body = len(plain), compress(plain)
        fields = {1: 0, 5: {1: count, 2: encoding, 3: level_encoding, 4: RLE}} if version else {1: 2, 7: {1: count, 2: 0}}
    checksum = struct.unpack("i", struct.pack("I", zlib.crc32(body)))[0]
    return thrift(fields | {2: size, 3: len(body), 4: checksum} | (header or {}))[1] + body


def file(element, pages, rows, values=None, codec=0, parents=(), footer=None):
    """A file with one leaf. The outermost of `parents` and `element` is named v."""
    content = b"PAR1" + b"".join(pages)
    schema = [{4: b"root", 5: 1}, *({5: 1} | each for each in parents), {3: REQUIRED, 4: b"item"} | element]
    schema[1] |= {4: b"v"}
    chunk = {1: element[1], 2: [0], 3: [b"v"], 4: codec, 5: values or rows, 6: 0, 7: len(content) - 4, 9: 4}
    metadata = thrift({1: 1, 2: schema, 3: rows, 4: [{1: [{2: 0, 3: chunk}], 2: 0, 3: rows}]} | (footer or {}))[1]
    return content + metadata + struct.pack("<I", len(metadata)) + b"PAR1"


def table(columns):
    """A file with a column for each name, whose values are texts, ints or floats, and None."""
    content, schema, chunks = b"PAR1", [{4: b"root", 5: len(columns)}], []
    for name, values in columns.items():
        present = [each for each in values if each is not None]
        kind, pack = ((DOUBLE, struct.Struct("<d").pack) if any(isinstance(each, float) for each in present)
                      else (INT64, struct.Struct("<q").pack) if any(isinstance(each, int) for each in present)
                      else (BYTES, lambda text: sized(text.encode())))
        data = page(len(values), b"".join(map(pack, present)), PLAIN, runs([int(each is not None) for each in values], 1))
        schema.append({1: kind, 3: OPTIONAL, 4: name.encode()})
        chunks.append({2: 0, 3: {1: kind, 2: [0], 3: [name.encode()], 4: 0, 5: len(values), 6: 0, 7: len(data), 9: len(content)}})
        content += data
    metadata = thrift({1: 1, 2: schema, 3: len(values), 4: [{1: chunks, 2: 0, 3: len(values)}]})[1]
    return content + metadata + struct.pack("<I", len(metadata)) + b"PAR1"


def int96(day, nanos):
    return struct.pack("<qi", nanos, day + 2440588)


def big_endian(number, size):
    return number.to_bytes(size, "big", signed=True)


# Each file, and the texts of its column.
SAMPLES = {
    "int96": (file({1: INT96}, [page(2, int96(19797, 3600 * 10**9 + 250000) + int96(-719162, 1))], 2),
              ["2024-03-15 01:00:00.00025", "0001-01-01 00:00:00.000000001"]),
    "decimal in arrays": (
        file({1: BYTES, 6: 5, 7: 2, 8: 60},
             [page(3, sized(b"\xff") + sized(big_endian(12345, 20)) + sized(big_endian(-10**50, 22)))], 3),
        ["-0.01", "123.45", "-1" + "0" * 48 + ".00"]),
    "decimal in split bytes": (
        file({1: FIXED, 2: 3, 6: 5, 7: 1, 8: 6}, [page(2, b"\x00\xff\x01\xff\x00\xfe", SPLIT)], 2), ["25.6", "-0.2"]),
    "version 2": (
        file({1: INT64, 3: OPTIONAL},
             [page(4, deltas([5, -2**40, 7]), DELTA, runs([1, 0, 1, 1], 1), version=2, codec=GZIP)], 4, codec=GZIP),
        ["5", None, str(-2**40), "7"]),
    "old levels": (
        file({1: INT32, 3: OPTIONAL}, [page(3, struct.pack("<2i", 1, 2), PLAIN, b"\xc0", level_encoding=BIT_PACKED)], 3),
        ["1", "2", None]),
    "prefixes": (
        file({1: BYTES}, [page(3, deltas([0, 3, 0]) + deltas([4, 2, 0]) + "Zoésie".encode()[:4] + b"\xabs",
                               DELTA_PREFIXES)], 3),
        ["Zoé", "Zoës", ""]),
    "runs of bools": (file({1: BOOLEAN}, [page(3, sized(runs([1, 0, 1], 1)), RLE)], 3), ["true", "false", "true"]),
    "half floats": (file({1: FIXED, 2: 2, 10: {15: {}}}, [page(2, struct.pack("<2e", -1.5, -float("inf")))], 2),
                    ["-1.5", "-Infinity"]),
    "dictionary, then plain": (
        file({1: BYTES}, [page(2, sized(b"a") + sized(b"b"), version=0), page(2, b"\1" + runs([1, 0], 1), DICTIONARY),
                          page(1, sized(b"c"))], 3),
        ["b", "a", "c"]),
    "old list across pages": (
        file({1: INT32, 3: REPEATED},
             [page(2, struct.pack("<i", 1), PLAIN, runs([0, 2], 2), runs([0, 0], 1)),
              page(2, struct.pack("<i", 2), PLAIN, runs([2, 1], 2), runs([1, 0], 1))],
             3, values=4, parents=[{3: OPTIONAL, 6: 3}]),
        [None, "[1,2]", "[]"]),
}

if __name__ == "__main__":
    for sample, (content, _) in SAMPLES.items():
        Path(sys.argv[1], sample).write_bytes(content)
