"""Sizes beyond which input is refused. Each is well above what people bring."""

MAX_LINE_BYTES = 16 * 2**20
MAX_COLUMNS = 100_000
MAX_BLOCK_CELLS = 50_000_000  # Only lines far shorter than the header can reach it.
MAX_DECOMPRESSED_BYTES = 2**40
# Past its first gigabyte, a compressed file may not unpack to more than this many times what was read of it.
MAX_COMPRESSION_RATIO = 500
MAX_WORKBOOK_BYTES = 2 * 2**30  # Unpacked. A sheet is the one thing that is held in memory.
