"""The sizes past which input is refused. docs/formats.md lists them."""

MAX_COLUMNS = 20_000
MAX_LEVELS = 1_000
MAX_DESIGN_COLUMNS = 2_000
MAX_TABLE_CELLS = 5_000_000
