//! Wrong types, and what may not cross threads. tests/bindings/test_rust.py checks that each marked
//! line, and no other, gives its error.

use std::rc::Rc;

use rushlight::*;

fn needs_send(_: impl Send) {}

pub fn elements(real: Tensor<f32>, wide: Tensor<f64>, whole: Tensor<i32>, z: Tensor<Complex32>) {
    let _ = whole.svd(); //~ E0599
    let _ = whole.sqrt(); //~ E0599
    let _ = &whole / &whole; //~ E0369
    let _ = &real + &wide; //~ E0277
    let _ = &real + &z; //~ E0277
    let _ = real.matmul(&wide); //~ E0308
    let _ = real.gather(&real, 0); //~ E0277
    let _ = z.less(&z); //~ E0599
    let _ = z.rfft(0); //~ E0599
    let _ = Tensor::<u16>::zeros(real.context(), [1]).unwrap().sum(..); //~ E0599
}

pub fn a_mutable_view_is_not_cloned(view: TensorMut<f32>) -> TensorMut<f32> {
    view.clone() //~ E0308
}

pub fn an_owner_may_be_dropped_on_any_thread(ctx: &Context, owner: Rc<[f32]>) {
    let _ = Tensor::<f32>::from_owner(ctx, [1], owner); //~ E0277
}

pub fn a_value_of_any_type_may_be_behind_an_argument(local: &Rc<u32>) {
    needs_send(KernelArgument::value(&local)); //~ E0277
}

pub fn the_crate_keeps_its_own_methods(any: &mut dyn nn::AnyTensor, known: impl nn::AnyTensor) {
    let _ = any.c_writable(); //~ E0624
    let _ = known.c_handle(); //~ E0624
}

pub fn indices_are_opaque(indices: impl Indices) {
    let _ = indices.into_list(); //~ E0624
}
