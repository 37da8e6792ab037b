// Fills half of the input buffer with one step's cells. Padding is made here and never transferred.
module goldvec_cell_loader #(
    parameter int CELL_BITS = 12
) (
    input logic                         clock,
    input logic                         reset,
    input goldvec_registers::settings_t settings,

    input  logic                 start,
    input  goldvec_types::area_t area,
    input  logic                 half,
    output logic                 busy,

    input  logic        valid,
    output logic        ready,
    input  logic [63:0] data,

    input  logic [CELL_BITS:0] read_address,  // the half, then the cell
    output logic [       63:0] read_cell      // a cycle later
);

  logic [18:0] y, x, bottom, left, right;
  logic [CELL_BITS-1:0] next_cell;
  // A negative coordinate reads as a large one.
  wire is_real = y < 19'(settings.input_rows) && x < 19'(settings.input_columns);
  wire moves = busy && (valid || !is_real);
  wire unused = ^settings;

  assign ready = busy && is_real;

  always_ff @(posedge clock) begin
    if (moves) begin
      next_cell <= next_cell + 1'b1;
      x <= x == right ? left : x + 19'd1;
      y <= y + 19'(x == right);
      if (x == right && y == bottom) busy <= 1'b0;
    end
    if (start) begin
      {y, bottom, x, left, right} <= {area.top, area.bottom, area.left, area.left, area.right};
      next_cell <= '0;
      busy <= 1'b1;
    end
    if (reset) busy <= 1'b0;
  end

  logic [63:0] cells[2<<CELL_BITS];
  logic [63:0] word;
  logic [31:0] previous;
  logic [CELL_BITS:0] write_address;
  logic writes;

  always_ff @(posedge clock) begin
    writes <= moves;
    if (moves) begin
      // The array is signed. Flipping the top bit of an unsigned byte subtracts 128, which the compiler allows for.
      word <= (is_real ? data : {8{settings.pad_byte}}) ^ {8{settings.input_unsigned, 7'b0}};
      previous <= word[31:0];
      write_address <= {half, next_cell};
    end
    if (writes) cells[write_address] <= settings.pair_columns ? {word[31:0], previous} : word;
    read_cell <= cells[read_address];
  end

endmodule
