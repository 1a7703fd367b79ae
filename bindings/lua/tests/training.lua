-- Layers, losses, optimizers and the tape.
local lu = require "luaunit"
local rl = require "rushlight"
local support = require "support"
local near, f64, fails = support.near, support.f64, support.fails

local T = support.group()

function T.test_layers()
  local image = rl.range(1, 9, "f64"):reshape {1, 1, 3, 3}
  local ones = rl.ones({1, 1, 2, 2}, "f64")
  near(image:conv2d(ones, f64 {1})[{1, 1}], {{13, 17}, {25, 29}})
  near(image:conv2d(ones, {stride = {2, 1}, padding = {1, 0}})[{1, 1}], {{3, 5}, {24, 28}})
  near(image:max_pool2d(2, {stride = 1})[{1, 1}], {{5, 6}, {8, 9}})
  near(image:max_pool2d_indices(2)[{1, 1}], {{5}})
  near(image:adaptive_avg_pool2d({1, 3})[{1, 1}], {{4, 5, 6}})
  near(f64({{1, 2}}):linear(f64 {{3, 4}, {-1, 0}}, f64 {1, 0}):relu(), {{12, 0}})
  near(f64({0, math.log(3)}):softmax(), {0.25, 0.75})
  near(f64({{1, 5}}):layer_norm {epsilon = 12}, {{-0.5, 0.5}})
  near(f64({{7}}):batch_norm(f64 {1}, f64 {4}), {{6 / math.sqrt(4 + 1e-5)}})
  near(f64({{1}, {5}}):batch_norm_training {epsilon = 12}, {{-0.5}, {0.5}})
  near(rl.embedding({2, 1}, f64 {{1, 2}, {3, 4}}), {{3, 4}, {1, 2}})
end

function T.test_losses_count_classes_from_one()
  local logits = f64 {{0, math.log(3)}, {0, math.log(3)}}
  near(logits:cross_entropy({1, 2}, {reduction = "none"}), {math.log(4), math.log(4 / 3)})
  near(logits:cross_entropy({1, 2}, {ignore_index = 2}), math.log(4))
  near(logits:cross_entropy(rl.tensor({1, 0}, "i32"), {ignore_index = 0}), math.log(4))
  near(f64({{-1, -2}}):nll_loss(rl.tensor({2}, "i64")), 2)
  near(f64({1, 2}):mse_loss(f64 {2, 5}), 5)
  fails("RUSH_ERR_INDEX", function() return logits:cross_entropy({0, 1}):item() end)
end

function T.test_optimizers()
  local w, frozen, velocities = f64 {1}, f64 {1}, {f64 {0}, f64 {0}}
  for step = 1, 2 do
    rl.sgd_step({w, frozen}, {f64 {2}, false}, step, 0.1, velocities, {momentum = 0.5})
  end
  near({w, frozen}, {{1 - 0.2 - 0.3}, {1}})
  -- Adam's first step has the length of the learning rate.
  rl.adam_step({w}, {f64 {-3}}, {f64 {0}}, {f64 {0}}, 1, 0.25)
  near(w, {0.75}, 1e-8)
  rl.adamw_step({w}, {f64 {3}}, {f64 {0}}, {f64 {0}}, 1, 0.25, {beta1 = 0.5})
  near(w, {0.75 * (1 - 0.25 * 0.01) - 0.25}, 1e-8)
  fails("differs in length", rl.sgd_step, {w, frozen}, {w}, 1, 0.1)
end

function T.test_gradients()
  local x, y, unused = f64 {1, 2}, f64 {3, 4}, f64 {0}
  local function f() return (x * x * y):sum() end
  near({rl.gradients(f, {x, y})}, {{{6, 16}, {1, 4}}, 19})
  near(rl.gradients(f, {unused, y}, {unconnected = "none"}), {false, {1, 4}})
  fails("RUSH_ERR_NO_GRADIENT", rl.gradients, f, {unused})
  fails("must return a tensor", rl.gradients, function() return 1 end, {x})
  fails("mine", rl.gradients, function() error "mine" end, {x})
  lu.assertFalse(x.is_tracked)
end

function T.test_a_tensor_is_not_a_number()
  local x, k = f64 {1, 2}, f64(2)
  fails("must be a number", rl.formula("out = k * z", "z", {parameters = "k"}), x, k)
  fails("must be a number", x.axpy, x, x, k)
  fails("must be a number", x.layer_norm, x, {epsilon = k})
end

function T.test_messages_count_lists_from_one()
  local x, unused = f64 {1, 2}, f64 {0}
  fails("sources[2]", rl.gradients, function() return x:sum() end, {x, unused})
  fails("(parameter 2)", rl.sgd_step, {x, unused}, {false, x}, 1, 0.1)
  fails("parameters[1] and parameters[2]", rl.sgd_step, {x, x}, {x, x}, 1, 0.1)
end

function T.test_a_tape_by_hand()
  local x = f64 {1, 2}
  rl.tape_begin()
  x:tape_watch()
  local y = x * x * x:detach()
  lu.assertTrue(y.is_tracked)
  near(y:tape_gradients({x}, {seed = f64 {1, 0}, keep = true}), {{2, 0}})
  near(y:tape_gradients({x}, {seed = f64 {0, 1}}), {{0, 8}})
  rl.tape_end()
end

function T.test_it_fits_a_line()
  local x, y, w, b = f64 {{-1}, {1}}, f64 {{-1}, {5}}, f64 {{0}}, f64 {0}
  for step = 1, 12 do
    local gradients = rl.gradients(function() return x:linear(w, b):mse_loss(y) end, {w, b})
    rl.sgd_step({w, b}, gradients, step, 0.4)
  end
  near({w, b}, {{{3}}, {2}}, 1e-7)
end

return T
