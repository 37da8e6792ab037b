"""Written by tools/registers.py from hw/registers.toml."""

CONTROL = 0x00
START = 1 << 0
DONE = 1 << 1
IDLE = 1 << 2
READY = 1 << 3
AUTO_RESTART = 1 << 7
INTERRUPT = 1 << 9

FIELDS = {
    "pool": (0x20, 0, 1),
    "input_unsigned": (0x20, 1, 1),
    "output_unsigned": (0x20, 2, 1),
    "late_bias": (0x20, 3, 1),
    "late_activation": (0x20, 4, 1),
    "use_table": (0x20, 5, 1),
    "overflow": (0x20, 6, 2),
    "rounding": (0x20, 8, 4),
    "fuse_pool": (0x20, 12, 1),
    "pair_columns": (0x20, 13, 1),
    "negative_shift": (0x20, 16, 6),
    "group_blocks": (0x20, 24, 8),
    "output_blocks": (0x28, 0, 16),
    "input_blocks": (0x28, 16, 16),
    "input_rows": (0x30, 0, 16),
    "input_columns": (0x30, 16, 16),
    "pad_top": (0x38, 0, 16),
    "pad_left": (0x38, 16, 16),
    "output_rows": (0x40, 0, 16),
    "output_columns": (0x40, 16, 16),
    "kernel_rows": (0x48, 0, 16),
    "kernel_columns": (0x48, 16, 16),
    "stride_y": (0x50, 0, 16),
    "stride_x": (0x50, 16, 16),
    "pad_byte": (0x58, 0, 8),
    "output_zero_byte": (0x58, 8, 8),
    "tile_rows": (0x60, 0, 16),
    "tile_columns": (0x60, 16, 16),
}
"""By name: the register's offset, the first bit, and the bits."""
