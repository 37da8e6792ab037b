// Written by tools/registers.py from hw/registers.toml.
package goldvec_registers;

  localparam int CONTROL_OFFSET = 'h00;
  localparam int GLOBAL_INTERRUPT_ENABLE_OFFSET = 'h04;
  localparam int INTERRUPT_ENABLE_OFFSET = 'h08;
  localparam int INTERRUPT_STATUS_OFFSET = 'h0C;
  localparam int START_BIT = 0;
  localparam int DONE_BIT = 1;
  localparam int IDLE_BIT = 2;
  localparam int READY_BIT = 3;
  localparam int AUTO_RESTART_BIT = 7;
  localparam int INTERRUPT_BIT = 9;

  localparam int ARGUMENTS = 9;
  localparam int FIRST_OFFSET = 'h20;
  localparam int SPACING = 8;
  localparam int ADDRESS_BITS = 7;

  typedef enum logic [3:0] {
    FLOOR = 4'd0,
    CEIL = 4'd1,
    TOWARD_ZERO = 4'd2,
    AWAY_FROM_ZERO = 4'd3,
    HALF_UP = 4'd4,
    HALF_DOWN = 4'd5,
    HALF_AWAY = 4'd6,
    HALF_TO_ZERO = 4'd7,
    HALF_EVEN = 4'd8,
    HALF_ODD = 4'd9
  } rounding_e;

  typedef enum logic [1:0] {
    SATURATE = 2'd0,
    SYMMETRIC = 2'd1,
    WRAP = 2'd2
  } overflow_e;

  // The argument registers side by side, the first in the lowest bits.
  typedef struct packed {
    logic [15:0] tile_columns;
    logic [15:0] tile_rows;
    logic [15:0] spare_zero_points_16;
    logic [7:0] output_zero_byte;
    logic [7:0] pad_byte;
    logic [15:0] stride_x;
    logic [15:0] stride_y;
    logic [15:0] kernel_columns;
    logic [15:0] kernel_rows;
    logic [15:0] output_columns;
    logic [15:0] output_rows;
    logic [15:0] pad_left;
    logic [15:0] pad_top;
    logic [15:0] input_columns;
    logic [15:0] input_rows;
    logic [15:0] input_blocks;
    logic [15:0] output_blocks;
    logic [7:0] group_blocks;
    logic [1:0] spare_mode_22;
    logic [5:0] negative_shift;
    logic [1:0] spare_mode_14;
    logic pair_columns;
    logic fuse_pool;
    logic [3:0] rounding;
    logic [1:0] overflow;
    logic use_table;
    logic late_activation;
    logic late_bias;
    logic output_unsigned;
    logic input_unsigned;
    logic pool;
  } settings_t;

endpackage
