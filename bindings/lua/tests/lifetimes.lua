-- When tensors and devices are released, and running out of memory.
local lu = require "luaunit"
local rl = require "rushlight"
local support = require "support"
local near, f64, fails = support.near, support.f64, support.fails

local T = support.group()

local MEBIBYTE = 2 ^ 20

local function own_device(options)
  return rl.new_device(tostring(rl.device()), options)
end

function T.test_the_collector_releases_a_tensor_and_a_view_outlives_it()
  local row = f64({{1, 2}})[1]
  for _ = 1, 10 do f64 {3, 4} end
  -- The view, and the owner of its memory.
  lu.assertEquals(support.live_tensors(), 2)
  near(row, {1, 2})
end

function T.test_closing()
  local x = f64 {1}
  x:close()
  x:close()
  lu.assertEquals(rl.memory_query().live_tensors, 0)
  fails("closed rushlight.Tensor", function() return x + 1 end)
  fails("closed rushlight.Tensor", rl.stack, {x})
  if _VERSION == "Lua 5.4" then
    x = f64 {1}
    fails("leaving", load "local x <close> = ... error 'leaving'", x)
    lu.assertEquals(rl.memory_query().live_tensors, 0)
  end
end

function T.test_large_temporaries_do_not_pile_up()
  for _, mode in ipairs(_VERSION == "Lua 5.4" and {"generational", "incremental"} or {"restart"}) do
    collectgarbage(mode)
    local device = own_device()
    -- Each is 1 MiB, and lives through an iteration, so that it may grow old.
    local x = rl.zeros(MEBIBYTE / 8, {dtype = "f64", device = device})
    for _ = 1, 300 do x = x + 1 end
    lu.assertTrue(rl.memory_query({device = device}).peak_bytes < 20 * MEBIBYTE)
  end
end

function T.test_garbage_makes_room_under_a_limit()
  local x = rl.zeros(25000, {device = own_device {memory_limit = 500000}})
  for _ = 1, 20 do x = (x + 1):abs() end
  lu.assertEquals(x[1], 20)
  fails("RUSH_ERR_NO_MEMORY", rl.zeros, 200000, {device = x.device})
end

function T.test_a_device_lives_as_long_as_its_tensors()
  local held = {f64({1, 2}):to_device(own_device())}
  local seen = setmetatable({held[1].device}, {__mode = "v"})
  lu.assertEquals(support.live_tensors(), 0)
  near((held[1] * 2):to_device "cpu", {2, 4})
  lu.assertIs(held[1].device, seen[1])
  held[1] = nil
  support.live_tensors()
  lu.assertNil(seen[1])
end

function T.test_lua_may_run_out_of_memory_anywhere()
  local scarce = require "scarce"
  local plugin = os.getenv "RUSHLIGHT_BUILD" .. "/examples/d_sigmoid.so"
  local function work()
    local x = rl.load_bytes(rl.save_bytes {x = f64({{0, 1}, {0, 3}}):to_device(own_device())}).x
    local twice = rl.custom_function {
      forward = function(a) return rl.formula("out = 2 * a", "a")(a) end,
      backward = function(_, _, gradients) return 2 * gradients[1] end,
    }
    local gradients = rl.gradients(function()
      return twice(rl.load_plugin(plugin).d_sigmoid(x[{{}, 1}]) + x:index_select {2}):sum()
    end, {x})
    return {tostring(x), x:argmax(1):to_table(), gradients[1]:to_table()}
  end
  local allowed, done, result = 0
  repeat
    done, result = scarce(allowed, work)
    assert(done or result:find "memory" or result:find "stack overflow", result)
    lu.assertEquals(support.live_tensors(), 0)
    allowed = allowed + 1
  until done
  lu.assertTrue(allowed > 50)
  near({result[2], result[3]}, {{1, 2}, {{0, 0}, {2, 2}}})
end

return T
