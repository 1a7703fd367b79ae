-- Operations and linear algebra, against values worked out by hand.
local lu = require "luaunit"
local rl = require "rushlight"
local support = require "support"
local near, f64, fails = support.near, support.f64, support.fails

local T = support.group()

function T.test_functions_agree_with_lua()
  for _, name in ipairs {"exp", "log", "sin", "cos", "sqrt", "floor"} do
    near(rl[name](f64 {0.5, 2.5}), {math[name](0.5), math[name](2.5)})
  end
  near(f64({-2, 0, 2}):clamp {high = 1}, {-2, 0, 1})
end

function T.test_reductions()
  local x = f64 {{1, 5, 3}, {4, 2, 6}}
  near({x:sum(), x:sum(1), x:mean(-1), x:max({1, 2})}, {21, {5, 7, 9}, {3, 4}, 6})
  near(x:sum(2, {keep_dims = true}), {{9}, {12}})
  near(x:var(2, {correction = 1}), {4, 4})
  near(x:cumsum(1), {{1, 5, 3}, {5, 7, 9}})
  near(f64({3, -4}):vector_norm(), 5)
end

function T.test_a_final_empty_table_is_options_unless_a_list_is_needed()
  local x = f64 {{1, 5, 3}, {4, 2, 6}}
  near({x:sum {}, x:mean {keep_dims = nil}, x:var {correction = nil}, x:argmax {}},
    {21, 3.5, 35 / 12, 6})
  near({x:sum {axes = {}}, x:flip {}}, {{{1, 5, 3}, {4, 2, 6}}, {{6, 2, 4}, {3, 5, 1}}})
  near(x:linear(f64 {{1, 1, 1}}, {}), {{9}, {12}})
  near(x:reshape({1, 1, 2, 3}):conv2d(rl.ones({1, 1, 2, 3}, "f64"), {}), {{{{21}}}})
  near(f64({{0, 0}}):cross_entropy({1}, {}), math.log(2))
  lu.assertEquals({rl.zeros({}).shape, f64({1}):reshape({}).shape, x:index_select({}).shape},
    {{}, {}, {0, 3}})
end

function T.test_a_final_complex_number_is_not_options()
  local y, i = rl.zeros(1, "c128"), {re = 0, im = 1}
  y:fill(i)
  y:axpy(rl.ones(1, "c128"), i)
  near(y, {{re = 0, im = 2}})
end

function T.test_positions_count_from_one()
  local x = f64 {{1, 5, 3}, {4, 2, 6}}
  near({x:argmax(2), x:argmin(), x:argsort()}, {{2, 3}, 1, {{1, 3, 2}, {2, 1, 3}}})
  near({x:top_k(1)}, {{{5}, {6}}, {{2}, {3}}})
  near(x:gather(x:argsort()), {{1, 3, 5}, {2, 4, 6}})
  local counts = rl.zeros(3, "f64")
  counts:scatter_add({3, 1, 3}, f64 {1, 2, 4})
  near(counts, {2, 0, 5})
end

function T.test_shapes()
  local x = f64 {{1, 2}, {3, 4}}
  near({x:reshape(-1), x:permute {2, 1}, x:flip(1), x:diagonal()},
    {{1, 2, 3, 4}, {{1, 3}, {2, 4}}, {{3, 4}, {1, 2}}, {1, 4}})
  near(rl.concatenate({x, x}, 2), {{1, 2, 1, 2}, {3, 4, 3, 4}})
  near(rl.stack {x[2], x[1]}, {{3, 4}, {1, 2}})
  near(x[1]:pad({1, 2}, "edge"), {1, 1, 2, 2, 2})
  lu.assertEquals(x:unsqueeze(2).shape, {2, 1, 2})
end

function T.test_products_and_solves()
  local a, b = f64 {{1, 2}, {3, 4}}, f64 {{5}, {11}}
  near(a:matmul(a), {{7, 10}, {15, 22}})
  near(a:tensordot(a, 1, 1), {{10, 14}, {14, 20}})
  near({a:solve(b), a:inverse(), a:det()}, {{{1}, {2}}, {{-2, 1}, {1.5, -0.5}}, -2})
  local factors, pivots = a:lu()
  near({pivots, factors:lu_solve(pivots, b)}, {{2, 2}, {{1}, {2}}})
  near(factors:lu_solve({2, 2}, b), {{1}, {2}})
  near({rl.lstsq(f64 {{1}, {1}}, b, {rank = true})}, {{{8}}, 1})
  near(a:matmul(a:pinv()), {{1, 0}, {0, 1}})
end

function T.test_factorizations()
  local a = f64 {{3, 0}, {4, 5}}
  near(a:cond(), 3)
  local u, s, vh = a:svd()
  near({s, (u * s):matmul(vh)}, {{math.sqrt(45), math.sqrt(5)}, {{3, 0}, {4, 5}}})
  u, s, vh = a:svd {u = false, vh = false}
  lu.assertEquals({u == nil, s.shape, vh == nil}, {true, {2}, true})
  near(select(2, a:qr()):abs(), {{5, 4}, {0, 3}})
  near(f64({{4, 2}, {2, 10}}):cholesky(), {{2, 0}, {1, 3}})
  near((f64({{2, 1}, {1, 2}}):eigh()), {1, 3})
  local accumulator = rl.svd_accumulator(2, {dtype = "f64"})
  accumulator:add(a[{{1, 1}}])
  accumulator:add(a[{{2, 2}}])
  lu.assertEquals({accumulator.rows, accumulator.columns, accumulator.dtype}, {2, 2, "f64"})
  near((accumulator:svd()), {math.sqrt(45), math.sqrt(5)})
end

function T.test_a_bad_matrix_raises_unless_info_is_asked_for()
  local singular = f64 {{1, 2}, {2, 4}}
  fails("RUSH_ERR_SINGULAR", rl.inverse, singular)
  local _, info = singular:inverse {info = true}
  lu.assertEquals(rl.status_name(info:item()), "RUSH_ERR_SINGULAR")
end

function T.test_fft()
  local spectrum = f64({1, 2, 3, 4}):rfft()
  near(spectrum, {{re = 10, im = 0}, {re = -2, im = 2}, {re = -2, im = 0}})
  near(spectrum:irfft(4), {1, 2, 3, 4})
  near(f64({1, 2, 3, 4}):rfft {norm = "ortho"}[1], {re = 5, im = 0})
end

function T.test_random_numbers()
  local function draw(seed)
    return rl.random_normal(4, {generator = rl.generator(seed)}):to_table()
  end
  lu.assertEquals(draw(1), draw(1))
  lu.assertNotEquals(draw(1), draw(2))
  local later = rl.generator(1, {position = 1})
  near(rl.random_normal(4, {generator = later}),
    rl.random_normal(8, {generator = rl.generator(1)})[{{5}}]:to_table())
  lu.assertEquals(rl.random_bernoulli(2, 1):to_table(), {true, true})
  near(rl.random_permutation(4):sort(), {1, 2, 3, 4})
  local dice = rl.random_integers(200, 1, 6)
  near({dice:min(), dice:max()}, {1, 6})
end

return T
