local lu = require "luaunit"
local rl = require "rushlight"

local support = {}

local function compare(actual, expected, margin)
  if type(actual) == "userdata" then actual = actual:to_table() end
  if type(expected) == "number" then
    lu.assertAlmostEquals(actual, expected, margin)
  elseif type(expected) == "table" then
    lu.assertEquals(#actual, #expected)
    for key, value in pairs(expected) do compare(actual[key], value, margin) end
  else
    lu.assertEquals(actual, expected)
  end
end

-- That a tensor, or a list of them, holds these values.
function support.near(actual, expected, margin)
  compare(actual, expected, margin or 1e-12)
end

function support.f64(values)
  return rl.tensor(values, "f64")
end

support.fails = lu.assertErrorMsgContains

function support.live_tensors()
  -- LuaJIT's compiled traces keep the closures that they call, and so their tensors.
  if package.loaded.jit then package.loaded.jit.flush() end
  collectgarbage()
  collectgarbage()
  return rl.memory_query().live_tensors
end

-- A new group of tests, each of which must leave no tensor behind.
function support.group()
  local function add(group, name, test)
    rawset(group, name, function()
      -- On a stack of its own, since LuaJIT's collector also keeps what is in dead slots.
      local thread = {coroutine.create(test)}
      local passed, reason = coroutine.resume(thread[1])
      if not passed then error(debug.traceback(thread[1], reason), 0) end
      thread[1] = nil
      lu.assertEquals(support.live_tensors(), 0)
      lu.assertEquals(rl.memory_query().live_bytes, 0)
    end)
  end
  return setmetatable({}, {__newindex = add})
end

return support
