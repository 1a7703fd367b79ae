-- Custom functions, formulas, plugins and files.
local lu = require "luaunit"
local rl = require "rushlight"
local support = require "support"
local near, f64, fails = support.near, support.f64, support.fails

local T = support.group()

local function gradient(f, x)
  return rl.gradients(function() return f(x):sum() end, {x})[1]
end

local function square(x) return x * x end

function T.test_a_custom_function_has_its_own_derivative()
  local both = rl.custom_function {
    outputs = 2,
    forward = function(a, b) return a + b, a * b end,
    backward = function(inputs, outputs, gradients)
      collectgarbage()
      return 10 * gradients[1], inputs[1] * outputs[2] * gradients[2]
    end,
  }
  local a, b = f64 {2}, f64 {3}
  near({both(a, b)}, {{5}, {6}})
  near(rl.gradients(function() return rl.add(both(a, b)):sum() end, {a, b}), {{10}, {12}})
end

function T.test_a_callback_outlives_its_function_and_may_nest()
  near(gradient(function(x)
    local y = rl.custom_function {
      forward = rl.custom_function {forward = square},
      backward = function(inputs, _, seeds) return gradient(square, inputs[1]) * seeds[1] end,
    }(x)
    collectgarbage()
    return y
  end, f64 {3}), {6})
end

function T.test_a_callback_that_raises_passes_its_error_on()
  local x, mine = f64 {1}, {}
  local function raise()
    square(x)
    error(mine)
  end
  lu.assertIs(select(2, pcall(rl.custom_function {forward = raise}, x)), mine)
  local backward = rl.custom_function {forward = square, backward = raise}
  lu.assertIs(select(2, pcall(gradient, backward, x)), mine)
  fails("result 2", rl.custom_function {forward = square, outputs = 2}, x)
  fails("RUSH_ERR_NO_GRADIENT", gradient, rl.custom_function {forward = square}, x)
  near(gradient(square, x), {2})
end

function T.test_a_callback_cannot_yield()
  local x = f64 {1}
  fails("yield across", coroutine.wrap(rl.custom_function {forward = coroutine.yield}), x)
  fails("yield across", coroutine.wrap(gradient),
    rl.custom_function {forward = square, backward = coroutine.yield}, x)
  near(coroutine.wrap(rl.custom_function {forward = square})(x + 2), {9})
end

function T.test_a_callback_may_close_the_input()
  local x = f64 {3}
  near(rl.custom_function {forward = function(own) x:close() return square(own) end}(x), {9})
end

function T.test_formulas()
  local both = rl.formula("s = a * x + y; d = x - y", "x, y", {parameters = "a", outputs = "s, d"})
  local x, y = f64 {1, 2}, f64 {10, 20}
  near({both(x, y, 3)}, {{13, 26}, {-9, -18}})
  local s, d = f64 {0, 0}, f64 {0, 0}
  both:into({s, d}, x, y, -1)
  near({s, d}, {{9, 18}, {-9, -18}})
  fails("2 tensors and then 1 numbers", function() return both(x, y) end)
  fails("nonsense", rl.formula, "out = nonsense(x)", "x")
end

function T.test_the_example_plugin()
  local path = os.getenv "RUSHLIGHT_BUILD" .. "/examples/d_sigmoid.so"
  local d_sigmoid = rl.load_plugin(path).d_sigmoid
  collectgarbage()
  -- The sigmoids are 1/2, 3/4 and 1/4.
  local z = f64 {0, math.log(3), -math.log(3)}
  near(d_sigmoid(z), {1 / 4, 3 / 16, 3 / 16})
  near(gradient(d_sigmoid, z), {0, -3 / 32, 3 / 32})
  fails("absent.so", rl.load_plugin, "./absent.so")
end

function T.test_files_of_numpy()
  local loaded = rl.load "from_numpy.npz"
  near(loaded, {counts = {{0, 1, 2}, {3, 4, 5}}, halves = {0.5, 1.5}})
  rl.save({doubled = loaded.counts:transpose() * 2}, "from_lua.npz", {compress = true})
  fails("RUSH_ERR_NO_FILE", rl.load, "absent.npz")
  fails("'x' is a number", rl.save, {x = 1}, "bad.npz")
end

function T.test_names_are_saved_in_order()
  local tensors, metadata, found = {}, {}, ""
  for letter in ("hcafbgde"):gmatch "." do
    tensors["key_" .. letter], metadata["key_" .. letter] = f64 {1}, letter
  end
  for letter in rl.save_bytes(tensors, {metadata = metadata}):gmatch "key_(.)" do
    found = found .. letter
  end
  lu.assertEquals(found, "abcdefghabcdefgh")
end

function T.test_messages_leave_paths_and_keys_as_they_are()
  local path, key = "my axis 0 index 1.npy", "my class 0"
  fails(path, rl.load, path)
  fails(path, rl.load_tensor, path)
  fails(path, rl.load_plugin, "./" .. path)
  fails(path, rl.save_tensor, f64 {1}, "absent/" .. path)
  fails(key, rl.dict_copy, {[key] = f64 {1}}, {})
  fails(key, rl.dict_copy, {[key] = f64 {1}}, {[key] = f64 {1, 2}})
  fails(key, rl.dict_copy, {[key] = f64 {1}}, {[key] = rl.ones(1)})
end

function T.test_files_in_memory()
  local header = '{"__metadata__":{"by":"me"},"w":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}'
  local length = string.char(#header, 0, 0, 0, 0, 0, 0, 0)
  local tensors, metadata = rl.load_bytes(length .. header .. "AB", {metadata = true})
  near({tensors.w, metadata}, {{65, 66}, {by = "me"}})
  local saved = rl.save_bytes(tensors, {metadata = metadata})
  near({rl.load_bytes(saved, {metadata = true})}, {{w = {65, 66}}, {by = "me"}})
  local model = {w = f64 {0, 0}}
  rl.dict_copy(model, tensors, {cast = true})
  near(model.w, {65, 66})
  tensors.w:fill(0)
  rl.dict_copy(tensors, rl.load_bytes(saved))
  near(tensors.w, {65, 66})
  fails("RUSH_ERR_FORMAT", rl.load_bytes, "not a file of tensors")
end

return T
