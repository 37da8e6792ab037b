// The accelerator of hw/hls in SystemVerilog, under the ports that Vitis HLS gives it. One start computes one
// convolution or max pool. docs/pynq.md gives the registers and each stream's order.
//
//   walker -> cell loader, parameter loader -> [inputs] -> sweeper, array -> [sums] -> store
module goldvec_accelerator #(
    // As in hw/hls/config.hpp, for which goldvec plans.
    parameter int FILTERS     = 48,
    parameter int TILE_PIXELS = 1024,
    parameter int TILE_CELLS  = 4096,
    parameter int TAPS        = 16
) (
    input  logic ap_clk,
    input  logic ap_rst_n,
    // verilator lint_off SYMRSVDWORD
    output logic interrupt,  // Vitis's name, which some C++ compilers reserve
    // verilator lint_on SYMRSVDWORD

    input  logic                                       s_axi_control_AWVALID,
    output logic                                       s_axi_control_AWREADY,
    input  logic [goldvec_registers::ADDRESS_BITS-1:0] s_axi_control_AWADDR,
    input  logic                                       s_axi_control_WVALID,
    output logic                                       s_axi_control_WREADY,
    input  logic [                               31:0] s_axi_control_WDATA,
    input  logic [                                3:0] s_axi_control_WSTRB,
    output logic                                       s_axi_control_BVALID,
    input  logic                                       s_axi_control_BREADY,
    output logic [                                1:0] s_axi_control_BRESP,
    input  logic                                       s_axi_control_ARVALID,
    output logic                                       s_axi_control_ARREADY,
    input  logic [goldvec_registers::ADDRESS_BITS-1:0] s_axi_control_ARADDR,
    output logic                                       s_axi_control_RVALID,
    input  logic                                       s_axi_control_RREADY,
    output logic [                               31:0] s_axi_control_RDATA,
    output logic [                                1:0] s_axi_control_RRESP,

    input  logic        pixels_TVALID,
    output logic        pixels_TREADY,
    input  logic [63:0] pixels_TDATA,
    input  logic [ 7:0] pixels_TKEEP,
    input  logic [ 7:0] pixels_TSTRB,
    input  logic        pixels_TLAST,

    input  logic        parameters_TVALID,
    output logic        parameters_TREADY,
    input  logic [63:0] parameters_TDATA,
    input  logic [ 7:0] parameters_TKEEP,
    input  logic [ 7:0] parameters_TSTRB,
    input  logic        parameters_TLAST,

    output logic        results_TVALID,
    input  logic        results_TREADY,
    output logic [63:0] results_TDATA,
    output logic [ 7:0] results_TKEEP,
    output logic [ 7:0] results_TSTRB,
    output logic        results_TLAST
);

  localparam int PIXEL_BITS = $clog2(TILE_PIXELS);
  localparam int CELL_BITS = $clog2(TILE_CELLS);

  wire clock = ap_clk;
  wire reset = !ap_rst_n;
  // The registers say how long each input is.
  wire unused = ^{pixels_TKEEP, pixels_TSTRB, pixels_TLAST, parameters_TKEEP, parameters_TSTRB, parameters_TLAST};

  assign {results_TKEEP, results_TSTRB} = '1;
  assign {s_axi_control_BRESP, s_axi_control_RRESP} = '0;

  goldvec_registers::settings_t settings;
  logic start;
  // As after a reset. A layer with no rows is done at once.
  wire  is_empty = settings.output_rows == 0;

  goldvec_control control (
      .clock,
      .reset,
      .awvalid(s_axi_control_AWVALID),
      .awready(s_axi_control_AWREADY),
      .awaddr(s_axi_control_AWADDR),
      .wvalid(s_axi_control_WVALID),
      .wready(s_axi_control_WREADY),
      .wdata(s_axi_control_WDATA),
      .wstrb(s_axi_control_WSTRB),
      .bvalid(s_axi_control_BVALID),
      .bready(s_axi_control_BREADY),
      .arvalid(s_axi_control_ARVALID),
      .arready(s_axi_control_ARREADY),
      .araddr(s_axi_control_ARADDR),
      .rvalid(s_axi_control_RVALID),
      .rready(s_axi_control_RREADY),
      .rdata(s_axi_control_RDATA),
      .interrupt,
      .arguments(settings),
      .start,
      .finished((results_TVALID && results_TREADY && results_TLAST) || (start && is_empty))
  );

  // With at most four channels a cell holds two adjacent pixels, and one tap covers two kernel columns.
  logic [15:0] tap_columns;

  always_ff @(posedge clock) begin
    tap_columns <= settings.pair_columns ? 16'((17'(settings.kernel_columns) + 17'd1) >> 1) : settings.kernel_columns;
  end

  // Both loaders begin a step together, and it is handed on when both have finished.
  goldvec_types::step_t next_step, loading_step, step;
  goldvec_types::area_t area;
  goldvec_types::destination_t destination;
  logic [63:0] word, cell_1;
  logic offers, loading, loads_cells, loads_parameters, can_load, load_half, has_inputs, input_half, swept;
  wire begins_load = offers && can_load && !loading;
  wire loaded = loading && !loads_cells && !loads_parameters;

  always_ff @(posedge clock) begin
    if (begins_load) loading_step <= next_step;
    loading <= !reset && (begins_load || (loading && !loaded));
  end

  logic opens_tap, adds, is_first, can_sum, sum_half;
  logic [3:0] tap;
  logic [PIXEL_BITS-1:0] pixel;
  logic [CELL_BITS-1:0] cell_index;

  goldvec_walker #(TAPS) walker (
      .start(start && !is_empty),
      .taken(begins_load),
      .step (next_step),
      .*
  );

  goldvec_cell_loader #(CELL_BITS) cell_loader (
      .start(begins_load),
      .half(load_half),
      .busy(loads_cells),
      .valid(pixels_TVALID),
      .ready(pixels_TREADY),
      .data(pixels_TDATA),
      .read_address({input_half, cell_index}),
      .read_cell(cell_1),
      .*
  );

  goldvec_parameter_loader parameter_loader (
      .start(begins_load),
      .step (loading_step),
      .busy (loads_parameters),
      .valid(parameters_TVALID),
      .ready(parameters_TREADY),
      .data (parameters_TDATA),
      .*
  );

  goldvec_double_buffer #(goldvec_types::STEP_BITS, 1) inputs (
      .clock,
      .reset,
      .can_fill(can_load),
      .fill_half(load_half),
      .filled(loaded),
      .fill_label(loading_step),
      .can_read(has_inputs),
      .read_half(input_half),
      .released(swept),
      .read_label(step)
  );

  goldvec_types::job_t job;
  logic has_sums, store_half, stored;
  logic [7:0] store_block;
  logic [PIXEL_BITS-1:0] store_pixel;
  logic [255:0] store_sums;

  goldvec_sweeper #(PIXEL_BITS, CELL_BITS) sweeper (
      .can_run (has_inputs && can_sum),
      .finished(swept),
      .*
  );

  goldvec_array #(FILTERS, PIXEL_BITS) array (
      .pool(settings.pool),
      .fill_half(load_half),
      .tap_address({input_half, tap}),
      .*
  );

  goldvec_double_buffer #(goldvec_types::JOB_BITS, 8) sums (
      .clock,
      .reset,
      .can_fill(can_sum),
      .fill_half(sum_half),
      .filled(swept && step.closes_job),
      .fill_label(step.job),
      .can_read(has_sums),
      .read_half(store_half),
      .released(stored),
      .read_label(job)
  );

  goldvec_store #(FILTERS, PIXEL_BITS) store (
      .can_run(has_sums),
      .finished(stored),
      .block(store_block),
      .pixel(store_pixel),
      .sums_2(store_sums),
      .valid(results_TVALID),
      .ready(results_TREADY),
      .data(results_TDATA),
      .last(results_TLAST),
      .*
  );

endmodule
