// A design that is not the accelerator, to show pointwise.json at work: a 1x1 convolution in the default arithmetic,
// with streams of its own. It is written to be short, not to be built.
module pointwise #(
    parameter int MOST = 64  // channels, in or out
) (
    input logic clk,
    input logic rst,

    input logic signed [7:0] input_zero_point,
    input logic signed [7:0] output_zero_point,

    input  logic        s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output logic        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
    input  logic [ 6:0] s_axi_awaddr, s_axi_araddr,
    input  logic [31:0] s_axi_wdata,
    output logic [31:0] s_axi_rdata,

    input  logic        filters_tvalid, filters_tlast,
    output logic        filters_tready,
    input  logic [31:0] filters_tdata,

    input  logic       pixels_tvalid, pixels_tlast,
    output logic       pixels_tready,
    input  logic [7:0] pixels_tdata,

    output logic        results_tvalid, results_tlast,
    input  logic        results_tready,
    output logic [15:0] results_tdata
);

  logic [32*goldvec_registers::ARGUMENTS-1:0] arguments;
  logic start, pixel_is_last;
  wire [31:0] inputs = 32'(arguments[15:0]), outputs = 32'(arguments[31:16]);

  goldvec_control control (
      .clock(clk), .reset(rst), .awvalid(s_axi_awvalid), .awready(s_axi_awready), .awaddr(s_axi_awaddr),
      .wvalid(s_axi_wvalid), .wready(s_axi_wready), .wdata(s_axi_wdata), .wstrb(4'hF), .bvalid(s_axi_bvalid),
      .bready(s_axi_bready), .arvalid(s_axi_arvalid), .arready(s_axi_arready), .araddr(s_axi_araddr),
      .rvalid(s_axi_rvalid), .rready(s_axi_rready), .rdata(s_axi_rdata), .interrupt(), .arguments, .start,
      .finished(results_tvalid && results_tready && results_tlast)
  );

  enum {IDLE, FILTERS, PIXEL, RESULTS} state;
  int count;
  // Four arrays with a word for each filter, then the weights, four to a word.
  int words[4*MOST+MOST*MOST/4];
  int pixel[MOST];

  function automatic logic [15:0] result(int filter);
    longint sum = longint'(words[filter]);
    int shift = words[3*outputs+filter];
    for (int i = 0; i < inputs; i++) begin
      int at = filter * inputs + i;
      sum += longint'(pixel[i]) * longint'($signed(words[4*outputs+at/4][8*(at%4)+:8]));
    end
    sum *= longint'(words[(sum < 0 ? 2 : 1)*outputs+filter]);
    sum = ((sum + (longint'(1) << shift) / 2) >>> shift) + longint'(output_zero_point);
    return sum > 127 ? 127 : sum < -128 ? -128 : sum[15:0];
  endfunction

  assign filters_tready = state == FILTERS;
  assign pixels_tready  = state == PIXEL;
  assign results_tvalid = state == RESULTS;
  assign results_tlast  = pixel_is_last && count == outputs - 1;
  assign results_tdata  = results_tvalid ? result(count) : '0;

  always_ff @(posedge clk) begin
    if (start) {state, count} <= {FILTERS, 32'd0};
    if (filters_tvalid && filters_tready) begin
      words[count] <= filters_tdata;
      count <= filters_tlast ? 0 : count + 1;
      if (filters_tlast) state <= PIXEL;
    end
    if (pixels_tvalid && pixels_tready) begin
      pixel[count] <= int'($signed(pixels_tdata)) - int'(input_zero_point);
      pixel_is_last <= pixels_tlast;
      count <= count == inputs - 1 ? 0 : count + 1;
      if (count == inputs - 1) state <= RESULTS;
    end
    if (results_tvalid && results_tready) begin
      count <= count == outputs - 1 ? 0 : count + 1;
      if (count == outputs - 1) state <= results_tlast ? IDLE : PIXEL;
    end
    if (rst) state <= IDLE;
  end

endmodule
