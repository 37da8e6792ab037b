// Runs a step through the array: for each tap, every pixel of the tile, one a cycle.
module goldvec_sweeper #(
    parameter int PIXEL_BITS = 10,
    parameter int CELL_BITS  = 12
) (
    input logic                         clock,
    input logic                         reset,
    input goldvec_registers::settings_t settings,
    input logic [15:0]                  tap_columns,

    input  logic                 can_run,
    input  goldvec_types::step_t step,
    output logic                 finished,

    output logic                  opens_tap,
    output logic [           3:0] tap,
    output logic                  adds,       // else this cycle has no pixel
    output logic                  is_first,   // of the terms of the pixel's sum
    output logic [PIXEL_BITS-1:0] pixel,
    output logic [ CELL_BITS-1:0] cell_index
);

  logic running;
  // A sweep lasts at least eight cycles, by when its weights are in place and its first sum is written back.
  logic [2:0] age;
  logic [15:0] row, column, tap_column;
  // The cell under the tile's first pixel for the first tap of this kernel row, and for this tap; and under this row's.
  logic [CELL_BITS-1:0] kernel_row_cell, tap_cell, row_cell;

  // A cell of paired columns holds its own pixel and the one to its left, so a tap covers two kernel columns.
  wire [CELL_BITS-1:0] first_cell = CELL_BITS'(settings.pair_columns && !settings.kernel_columns[0]);
  wire ends_row = column + 16'd1 == step.job.columns;
  wire ends_tile = ends_row && row + 16'd1 == step.job.rows;
  wire ends_sweep = running && age == 3'd7 && (ends_tile || !adds);
  wire ends_tap_row = tap_column + 16'd1 == tap_columns;
  wire [CELL_BITS-1:0] next_kernel_row_cell = kernel_row_cell + CELL_BITS'(step.line);
  wire [CELL_BITS-1:0] next_tap_cell =
      ends_tap_row ? next_kernel_row_cell : tap_cell + 1'b1 + CELL_BITS'(settings.pair_columns);
  wire [CELL_BITS-1:0] next_row_cell = row_cell + CELL_BITS'(step.line_step);
  wire starts = can_run && !running;
  wire unused = ^{settings, step};

  assign finished  = ends_sweep && 5'(tap) + 5'd1 == step.taps;
  assign opens_tap = running && age == 0;
  assign is_first  = step.opens_job && tap == 0;

  always_ff @(posedge clock) begin
    if (age != 3'd7) age <= age + 3'd1;
    pixel <= pixel + 1'b1;
    column <= ends_row ? '0 : column + 16'd1;
    cell_index <= ends_row ? next_row_cell : cell_index + CELL_BITS'(settings.stride_x);
    if (ends_row) {row, row_cell} <= {row + 16'd1, next_row_cell};
    if (ends_tile) adds <= 1'b0;

    if (starts || ends_sweep) {running, adds} <= {2{!finished}};
    if (starts || ends_sweep) {age, pixel, row, column} <= '0;
    if (ends_sweep) begin
      tap <= tap + 4'd1;
      tap_column <= ends_tap_row ? '0 : tap_column + 16'd1;
      if (ends_tap_row) kernel_row_cell <= next_kernel_row_cell;
      {tap_cell, row_cell, cell_index} <= {3{next_tap_cell}};
    end
    if (starts) begin
      tap <= '0;
      {row_cell, cell_index} <= {2{step.opens_block ? first_cell : tap_cell}};
      if (step.opens_block) {kernel_row_cell, tap_cell, tap_column} <= {first_cell, first_cell, 16'd0};
    end
    if (reset) {running, adds} <= '0;
  end

endmodule
