// Cuts a layer into steps: by tile, then by group of filters, then by input block, then by run of taps. It works out
// each step while the one before is being loaded.
module goldvec_walker #(
    parameter int TAPS = 16
) (
    input logic                         clock,
    input logic                         reset,
    input goldvec_registers::settings_t settings,
    input logic [15:0]                  tap_columns,
    input logic                         start,

    output logic                 offers,
    input  logic                 taken,
    output goldvec_types::step_t step,
    output goldvec_types::area_t area
);

  localparam logic [2:0] IDLE = 0, SIZE = 1, SPAN = 2, EXTENT = 3, COUNT = 4, OFFER = 5;
  logic [2:0] state;

  // What remains of the layer, this job included.
  logic [15:0] rows_left, columns_left, blocks_left;
  // From the first window of the tile to its last, in cells.
  logic [15:0] span_y, span_x;
  logic [15:0] input_block, tap_row, tap_column;
  logic closes_block;

  wire last_group = blocks_left <= 16'(settings.group_blocks);
  wire last_across = columns_left <= settings.tile_columns;
  wire last_down = rows_left <= settings.tile_rows;
  wire ends_tap_row = tap_column + 16'd1 == tap_columns;
  wire ends_kernel = ends_tap_row && tap_row + 16'd1 == settings.kernel_rows;
  wire unused = ^settings;

  assign offers = state == OFFER;

  always_ff @(posedge clock) begin
    case (state)
      IDLE:
      if (start) begin
        {rows_left, columns_left} <= {settings.output_rows, settings.output_columns};
        blocks_left <= settings.output_blocks;
        area.top <= 19'd0 - 19'(settings.pad_top);
        area.left <= 19'd0 - 19'(settings.pad_left);
        step.job.slot <= '0;
        step.opens_layer <= 1'b1;
        state <= SIZE;
      end
      SIZE: begin
        step.job.rows <= last_down ? rows_left : settings.tile_rows;
        step.job.columns <= last_across ? columns_left : settings.tile_columns;
        step.job.blocks <= last_group ? blocks_left[7:0] : settings.group_blocks;
        step.job.closes_layer <= last_group && last_across && last_down;
        {step.opens_job, step.opens_block} <= 2'b11;
        {step.taps, input_block, tap_row, tap_column} <= '0;
        state <= SPAN;
      end
      SPAN: begin
        span_y <= (step.job.rows - 16'd1) * settings.stride_y;
        span_x <= (step.job.columns - 16'd1) * settings.stride_x;
        state  <= EXTENT;
      end
      EXTENT: begin
        area.bottom <= area.top + 19'(span_y) + 19'(settings.kernel_rows) - 19'd1;
        area.right <= area.left + 19'(span_x) + 19'(settings.kernel_columns) - 19'd1;
        step.line <= span_x + settings.kernel_columns;
        state <= COUNT;
      end
      // A tap a cycle, which is quicker than any step and saves a multiplier.
      COUNT: begin
        step.line_step <= step.line * settings.stride_y;
        step.taps <= step.taps + 5'd1;
        tap_column <= ends_tap_row ? '0 : tap_column + 16'd1;
        tap_row <= ends_kernel ? '0 : tap_row + 16'(ends_tap_row);
        input_block <= input_block + 16'(ends_kernel);
        closes_block <= ends_kernel;
        step.closes_job <= ends_kernel && input_block + 16'd1 == settings.input_blocks;
        if (ends_kernel || step.taps == 5'(TAPS - 1)) state <= OFFER;
      end
      default:
      if (taken) begin
        {step.opens_layer, step.opens_job, step.opens_block} <= {2'b00, closes_block};
        step.taps <= '0;
        state <= !step.closes_job ? COUNT : step.job.closes_layer ? IDLE : SIZE;
        if (step.closes_job) begin
          step.job.slot <= step.job.slot + 2'd1;
          blocks_left <= last_group ? settings.output_blocks : blocks_left - 16'(settings.group_blocks);
          if (last_group && !last_across) begin
            columns_left <= columns_left - settings.tile_columns;
            area.left <= area.left + 19'(span_x) + 19'(settings.stride_x);
          end
          if (last_group && last_across) begin
            {rows_left, columns_left} <= {rows_left - settings.tile_rows, settings.output_columns};
            area.top <= area.top + 19'(span_y) + 19'(settings.stride_y);
            area.left <= 19'd0 - 19'(settings.pad_left);
          end
        end
      end
    endcase
    if (reset) state <= IDLE;
  end

endmodule
