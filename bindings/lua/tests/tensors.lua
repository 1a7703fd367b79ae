-- Making tensors, their operators, indexing and printing.
local lu = require "luaunit"
local rl = require "rushlight"
local support = require "support"
local near, f64, fails = support.near, support.f64, support.fails

local T = support.group()

function T.test_properties()
  local x = rl.tensor {{1, 2, 3}, {4, 5, 6}}
  lu.assertEquals({x.shape, x.strides, x.dtype, x.rank, x.count, #x},
    {{2, 3}, {3, 1}, "f32", 2, 6, 2})
  lu.assertEquals({x.is_contiguous, x:transpose().is_contiguous}, {true, false})
  lu.assertIs(x.device, rl.device())
  lu.assertEquals(rl.tensor({{}, {}}).shape, {2, 0})
  lu.assertEquals(rl.tensor(7).shape, {})
end

function T.test_every_type_comes_back()
  for dtype in ("u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64"):gmatch "%S+" do
    local x = rl.tensor({0, 1, 127}, dtype)
    lu.assertEquals({x.dtype, x:to_table(), x[3]}, {dtype, {0, 1, 127}, 127})
  end
  lu.assertEquals(rl.tensor({true, false}):to_table(), {true, false})
  lu.assertEquals(rl.tensor({{re = 1, im = -2}})[1], {re = 1, im = -2})
  local large = math.maxinteger or 2 ^ 53
  lu.assertEquals(rl.tensor({large}, "i64")[1], large)
  near(rl.from_bytes("\1\0\0\1", {2, 2}, "u8"), {{1, 0}, {0, 1}})
  lu.assertEquals(rl.tensor({{1, 2}, {3, 4}}, "u8"):transpose():to_bytes(), "\1\3\2\4")
end

function T.test_creation()
  near(rl.range(1, 4), {1, 2, 3, 4})
  near(rl.range(5, 1, -2, "i64"), {5, 3, 1})
  near(rl.range(0, 0.3, 0.1, "f64"), {0, 0.1, 0.2, 0.3})
  near(rl.range(1, 0), {})
  near(rl.linspace(0, 1, 3), {0, 0.5, 1})
  near(rl.eye(2, 3, {offset = 1}), {{0, 1, 0}, {0, 0, 1}})
  near(rl.full(2, 7, "i32"), {7, 7})
end

function T.test_operators()
  local x = f64 {1, 2, 4}
  near({x + x, 1 - x, x * 3, 2 / x}, {{2, 4, 8}, {0, -1, -3}, {3, 6, 12}, {2, 1, 0.5}})
  near({-x, x ^ 2, 2 ^ x, -x % 3}, {{-1, -2, -4}, {1, 4, 16}, {2, 4, 16}, {2, 1, 2}})
  near(x * f64 {{1}, {-1}}, {{1, 2, 4}, {-1, -2, -4}})
  if _VERSION == "Lua 5.4" then
    local newer = load "local x, a, b = ... return {x // 2, a & b, a | b, a ~ b, ~a}"
    near(newer(x, x:less(3), x:greater(1)), {{0, 1, 2}, {false, true, false}, {true, true, true},
      {true, false, true}, {false, false, true}})
  end
end

function T.test_where_takes_numbers()
  local x = f64 {-1, 2}
  local positive = x:greater(0)
  near({positive:where(x, 0.1), positive:where(9, x), positive:where(x, -x), positive:where(1, 0)},
    {{0.1, 2}, {-1, 9}, {1, 2}, {0, 1}})
end

function T.test_indexing_counts_from_one()
  local x = f64 {{1, 2, 3}, {4, 5, 6}}
  lu.assertEquals({x[1][1], x[-1][-1], x[{2, 1}]}, {1, 6, 4})
  near({x[{{}, 2}], x[{1, {2, 3}}], x[{2, {-2}}], x[{1, {3, 1, -1}}], x[{1, {1, 0}}]},
    {{2, 5}, {2, 3}, {5, 6}, {3, 2, 1}, {}})
  near(x:slice(2, 1, 99, 2), {{1, 3}, {4, 6}})
  near(x[rl.tensor({2, 2}, "i64")], {{4, 5, 6}, {4, 5, 6}})
  near(x:index_select({3, -3}, 2), {{3, 1}, {6, 4}})
  fails("index 0 is out of range", function() return x[0] end)
  fails("index 3 is out of range", function() return x[3] end)
  fails("must be an integer", function() return x[1.5] end)
  fails("axis 3", x.sum, x, 3)
  fails("axes count from 1", x.sum, x, 0)
end

function T.test_assignment_writes_through_views()
  local x = rl.zeros({2, 3}, "f64")
  x[1][2] = 5
  x[2] = {7, 8, 9}
  x[{{}, 1}] = f64 {-1, -2}
  near(x, {{-1, 5, 0}, {-2, 8, 9}})
end

function T.test_printing()
  local text = tostring(rl.tensor {{1.5, 2.25}, {3, 4}})
  lu.assertStrMatches(text, ".*1%.5.*2%.25.*\n.*3.*4.*")
  lu.assertStrMatches(f64({math.pi}):format {digits = 3}, ".*3%.14%D.*")
  lu.assertStrContains(tostring(rl.zeros(5000)), "...")
end

function T.test_bad_arguments_are_named()
  local x = f64 {1, 2}
  fails("differ in length", rl.tensor, {{1, 2}, {3}})
  fails("does not fit u8", rl.tensor, {256}, "u8")
  fails("must be a number", rl.tensor, {"1"})
  fails("dtype must be one of", rl.zeros, 2, "float")
  fails("has no option 'keepdims'", x.sum, x, {keepdims = true})
  fails("needs the argument b", rl.matmul, x)
  fails("b must be a rushlight.Tensor, got string", rl.matmul, x, "x")
  fails("RUSH_ERR_SHAPE", function() return x + f64 {1, 2, 3} end)
  fails("RUSH_ERR_DTYPE", function() return x + rl.ones(2) end)
  fails("RUSH_ERR_SHAPE", x.item, x)
  fails("RUSH_ERR_NO_DEVICE", rl.device, "cuda:99")
end

function T.test_what_has_no_meaning_is_refused()
  local x = f64 {1, 2}
  fails("no option 'out'", x.exp, x, {out = x})
  fails("no option 'b'", x.matmul, x, {b = x})
  fails("no option 'device'", x.exp, x, {device = "cpu"})
  fails("u must be true or false", rl.svd, f64 {{1}}, {u = x})
  fails("compress must be true or false", rl.save_bytes, {x = x}, {compress = 0})
  fails("given twice", rl.tensor, {1}, "f32", {dtype = "f64"})
  fails("at most 1 arguments", rl.device, "cpu", {threads = 1})
  fails("needs the argument axis", x.cumsum, x)
  fails("zero bytes", rl.formula, "out = x\0 + 1", "x")
  fails("a range is", function() return x[{{1, 2, 1, 1}}] end)
  fails("a range is", function() return x[{{last = 1}}] end)
  fails("an index is", function() return x[{axis = 1}] end)
end

function T.test_a_list_has_no_other_keys()
  local x, message = f64 {1, 2}, "must be a list, with no other keys"
  fails(message, x.sum, x, {dim = 1}, true)
  fails(message, x.sum, x, {[2] = 1})
  fails(message, rl.zeros, {rows = 2}, "f32")
  fails(message, rl.tensor, {a = 1})
  fails(message, rl.tensor, {{1}, {2, [1.5] = 3}})
  fails(message, rl.stack, {x, other = x}, 1)
  fails(message, rl.gradients, function() return x:sum() end, {x, other = x})
  local formula = rl.formula("out = x", "x")
  fails(message, formula.into, formula, {x, other = x}, x)
end

function T.test_only_functions_of_a_tensor_are_its_methods()
  local x, formula = f64 {1}, rl.formula("out = x", "x")
  lu.assertEquals({x.zeros, x.load, x.seed, x.__gc, formula.__index, rl.close}, {})
  lu.assertEquals(getmetatable(x), "rushlight.Tensor")
end

return T
