// The core with a fault that fault.hex chooses when the simulation starts, so that one build serves for all.
// test_rtl.py takes the faults' numbers from this enumeration.
module planted (
    input logic ap_clk, ap_rst_n,
    input logic s_axi_control_AWVALID, s_axi_control_WVALID, s_axi_control_BREADY,
    input logic s_axi_control_ARVALID, s_axi_control_RREADY,
    output logic s_axi_control_AWREADY, s_axi_control_WREADY, s_axi_control_BVALID,
    output logic s_axi_control_ARREADY, s_axi_control_RVALID,
    input logic [6:0] s_axi_control_AWADDR, s_axi_control_ARADDR,
    input logic [31:0] s_axi_control_WDATA,
    input logic [3:0] s_axi_control_WSTRB,
    output logic [31:0] s_axi_control_RDATA,
    output logic [1:0] s_axi_control_BRESP, s_axi_control_RRESP,
    input logic pixels_TVALID, pixels_TLAST, parameters_TVALID, parameters_TLAST, results_TREADY,
    output logic pixels_TREADY, parameters_TREADY, results_TVALID, results_TLAST,
    input logic [63:0] pixels_TDATA, parameters_TDATA,
    input logic [7:0] pixels_TKEEP, pixels_TSTRB, parameters_TKEEP, parameters_TSTRB,
    output logic [63:0] results_TDATA,
    output logic [7:0] results_TKEEP, results_TSTRB
);

  typedef enum logic [7:0] {
    NONE, TRUNCATES, DROPS_TLAST, EARLY_TLAST, CHANGES_DATA, DROPS_TVALID, WAITS_FOR_TREADY, LOSES_A_BYTE,
    SENDS_TOO_MUCH, VALID_IN_RESET, PIXELS_HANG, RESULTS_HANG, IGNORES_TVALID, NEVER_DONE, NO_RESPONSE, EARLY_RESPONSE,
    ERROR_RESPONSE, ASSERTS, HANGS_WHEN_FUSED
  } fault_e;

  logic [7:0] chosen[1];
  initial $readmemh("./fault.hex", chosen);
  wire [7:0] fault = chosen[0];

  logic core_pixels_ready, core_valid, core_last, core_bvalid, stalled, ended;
  logic [63:0] core_data;
  logic [31:0] core_rdata;
  int pixels, results;

  wire pixels_hang = fault == PIXELS_HANG && pixels == 100;
  wire hidden = (fault == RESULTS_HANG && results == 10) || (fault == DROPS_TVALID && stalled) ||
      (fault == WAITS_FOR_TREADY && !results_TREADY) || (fault == HANGS_WHEN_FUSED && core.settings.fuse_pool);

  assign pixels_TREADY = core_pixels_ready && !pixels_hang;
  assign results_TVALID = (core_valid && !hidden) || (fault == SENDS_TOO_MUCH && ended) ||
      (fault == VALID_IN_RESET && !ap_rst_n);
  assign results_TLAST = fault == EARLY_TLAST ? results == 10 : core_last && fault != DROPS_TLAST;
  // Every beat that is taken is right, so only a check of the rule can see this.
  assign results_TDATA = fault == CHANGES_DATA && !results_TREADY ? ~core_data : core_data;
  assign results_TKEEP = fault == LOSES_A_BYTE && results == 10 ? 8'h7F : 8'hFF;
  assign s_axi_control_RDATA = fault == NEVER_DONE ? 0 : core_rdata;
  assign s_axi_control_BVALID = fault == EARLY_RESPONSE ? s_axi_control_AWVALID : core_bvalid && fault != NO_RESPONSE;
  assign s_axi_control_BRESP = fault == ERROR_RESPONSE ? 2 : 0;

  always_ff @(posedge ap_clk) begin
    pixels  <= pixels + int'(pixels_TVALID && pixels_TREADY);
    results <= results + int'(results_TVALID && results_TREADY);
    stalled <= results_TVALID && !results_TREADY;
    if (results_TVALID && results_TREADY && results_TLAST) ended <= 1;
    if (!ap_rst_n) {pixels, results, stalled, ended} <= '0;
    if (ap_rst_n && fault == ASSERTS) assert (results < 10);
  end

  goldvec_accelerator core (
      .interrupt(),
      .s_axi_control_BVALID(core_bvalid),
      .s_axi_control_BRESP(),
      .s_axi_control_RDATA(core_rdata),
      .pixels_TVALID((pixels_TVALID || fault == IGNORES_TVALID) && !pixels_hang),
      .pixels_TREADY(core_pixels_ready),
      .results_TVALID(core_valid),
      .results_TREADY(results_TREADY && !hidden),
      .results_TDATA(core_data),
      .results_TKEEP(),
      .results_TLAST(core_last),
      .*
  );

endmodule
