#include "goldvec/sim/import/darknet/builtin.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace goldvec::darknet {
namespace {

constexpr const char* kInput416 = "[net]\nwidth=416\nheight=416\nchannels=3\n";

constexpr const char* kCocoHead =
    "[convolutional]\nfilters=425\nsize=1\nactivation=linear\n"
    "[region]\nclasses=80\nnum=5\nsoftmax=1\n"
    "anchors=0.57273,0.677385, 1.87446,2.06253, 3.33843,5.47434, 7.88282,3.52778, 9.77052,9.16828\n";

std::string leaky_conv(int filters, int size = 3) {
  return fmt::format("[convolutional]\nbatch_normalize=1\nfilters={}\nsize={}\npad=1\nactivation=leaky\n", filters,
                     size);
}

std::string pool(int stride = 2) { return fmt::format("[maxpool]\nsize=2\nstride={}\n", stride); }

/// A 3x3 layer, then `count` times a 1x1 layer of half the width and a 3x3 layer.
std::string bottlenecks(int filters, int count) {
  std::string text = leaky_conv(filters);
  for (int i = 0; i < count; ++i) text += leaky_conv(filters / 2, 1) + leaky_conv(filters);
  return text;
}

}  // namespace

std::string yolov2_cfg() {
  return kInput416 + leaky_conv(32) + pool() + leaky_conv(64) + pool() + bottlenecks(128, 1) + pool() +
         bottlenecks(256, 1) + pool() + bottlenecks(512, 2) + pool() + bottlenecks(1024, 2) + leaky_conv(1024) +
         leaky_conv(1024) + "[route]\nlayers=-9\n" + leaky_conv(64, 1) + "[reorg]\nstride=2\n[route]\nlayers=-1,-4\n" +
         leaky_conv(1024) + kCocoHead;
}

std::string yolov2_tiny_cfg() {
  std::string text = kInput416;
  for (int filters = 16; filters <= 256; filters *= 2) text += leaky_conv(filters) + pool();
  return text + leaky_conv(512) + pool(1) + leaky_conv(1024) + leaky_conv(512) + kCocoHead;
}

std::string coco_names() {
  std::string text =
      "person,bicycle,car,motorbike,aeroplane,bus,train,truck,boat,traffic light,fire hydrant,stop sign,parking meter,"
      "bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,"
      "skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,"
      "wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,"
      "chair,sofa,pottedplant,bed,diningtable,toilet,tvmonitor,laptop,mouse,remote,keyboard,cell phone,microwave,oven,"
      "toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush";
  std::replace(text.begin(), text.end(), ',', '\n');
  return text;
}

}  // namespace goldvec::darknet
