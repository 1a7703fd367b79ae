-- Classifies images with either network of examples/mnist, from weights that PyTorch saved.
local rl = require "rushlight"

if not arg[2] then
  io.stderr:write [[
usage: lua mnist.lua WEIGHTS IMAGES [DEVICE]
WEIGHTS is a state_dict, from torch.save, safetensors or npz. IMAGES is a file of one tensor, such
as npy, that ends in 28 x 28: bytes, or floating-point values that are normalized already.
It prints each image's class, and the ten log-probabilities.
]]
  os.exit(1)
end

rl.set_default_device(arg[3] or "cpu")
local weights, metadata = rl.load(arg[1], {metadata = true})

local function layer(name)
  return assert(weights[name .. ".weight"], "no weights for " .. name), weights[name .. ".bias"]
end

local function forward(x)
  x = x:conv2d(layer "conv1"):relu():max_pool2d(2)
  x = x:conv2d(layer "conv2"):relu():max_pool2d(2)
  return x:reshape({#x, -1}):linear(layer "fc1"):relu():linear(layer "fc2"):log_softmax()
end

local function normalize(pixels)
  local mean, deviation = tonumber(metadata.mean or 0.1307), tonumber(metadata.deviation or 0.3081)
  return (pixels:cast "f32" / 255 - mean) / deviation
end

local images = rl.load_tensor(arg[2])
assert(images.shape[images.rank] == 28 and images.shape[images.rank - 1] == 28,
  "the images must be 28 x 28")
images = images:reshape {-1, 1, 28, 28}
for first = 1, #images, 64 do
  local batch = images:slice(1, first, first + 63)
  local scores = forward(batch.dtype == "u8" and normalize(batch) or batch:cast "f32")
  local best = scores:argmax(2):to_table()
  for i, row in ipairs(scores:to_table()) do
    -- The first position is the digit 0.
    io.write(("class %d:"):format(best[i] - 1))
    for _, score in ipairs(row) do io.write((" %10.6f"):format(score)) end
    io.write "\n"
  end
end
