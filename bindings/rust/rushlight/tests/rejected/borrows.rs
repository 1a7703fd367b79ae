//! Dangling views and data races. tests/bindings/test_rust.py checks that each marked line, and no
//! other, gives its error.

#![allow(unused_mut)]

use std::thread;

use rushlight::*;

pub fn view_outlives_its_slice(ctx: &Context) -> Result<f32> {
    let data = vec![1.0];
    let view = TensorView::from_slice(ctx, [1], &data)?.flip(0)?.clone();
    drop(data); //~ E0505
    view.item()
}

pub fn slice_changes_under_a_view(ctx: &Context, data: &mut [f32]) -> Result<f32> {
    let view = TensorView::from_slice(ctx, [1], data)?;
    data[0] = 2.0; //~ E0506
    view.item()
}

pub fn slice_is_read_under_a_mutable_view(ctx: &Context, data: &mut [f32]) -> Result<()> {
    let mut view = TensorMut::from_slice(ctx, [1], data)?;
    let first = data[0]; //~ E0503
    view.fill(first)
}

pub fn elements_outlive_their_tensor(a: Tensor<f32>) -> Option<f32> {
    let elements = a.as_slice()?;
    drop(a); //~ E0505
    Some(elements[0])
}

pub fn write_while_elements_are_lent(mut a: Tensor<f32>) -> Option<f32> {
    let elements = a.as_slice()?;
    a.fill(0.0).ok()?; //~ E0502
    Some(elements[0])
}

pub fn clone_while_elements_are_lent_for_writing(mut a: Tensor<f32>) -> Result<Tensor<f32>> {
    let elements = a.as_mut_slice()?;
    let clone = a.clone(); //~ E0502
    elements[0] = 1.0;
    Ok(clone)
}

pub fn two_mutable_views(mut a: Tensor<f32>) -> Result<()> {
    let mut first = a.view_mut()?;
    a.view_mut()?.fill(1.0)?; //~ E0499
    first.fill(2.0)
}

pub fn a_view_is_used_during_its_reborrow(mut view: TensorMut<f32>) -> Result<()> {
    let mut part = view.reborrow().slice(0)?;
    view.fill(1.0)?; //~ E0499
    part.fill(2.0)
}

pub fn write_through_a_shared_view(mut view: TensorView<f32>) -> Result<()> {
    view.fill(1.0) //~ E0596
}

pub fn tensor_is_swapped_out_of_a_borrow(mut view: TensorMut<f32>, other: &mut Tensor<f32>) {
    std::mem::swap(&mut *view, other); //~ E0596
}

pub fn mutable_view_outlives_its_tensor(mut a: Tensor<f32>) -> Result<TensorMut<'static, f32>> {
    a.view_mut() //~ E0515
}

pub fn two_threads_write(mut a: Tensor<f32>) {
    thread::scope(|scope| {
        scope.spawn(|| a.fill(1.0));
        scope.spawn(|| a.fill(2.0)); //~ E0499
    });
}

pub fn one_thread_reads_while_another_writes(mut a: Tensor<f32>) {
    thread::scope(|scope| {
        scope.spawn(|| a.fill(1.0));
        scope.spawn(|| a.to_vec()); //~ E0502
    });
}

pub fn thread_outlives_a_borrow(ctx: &Context) -> Result<()> {
    let data = [1.0];
    let view = TensorView::from_slice(ctx, [1], &data)?; //~ E0597
    thread::spawn(move || view.to_vec());
    Ok(())
}

pub fn formula_input_is_dropped_before_the_call(f: &Formula, x: Tensor<f32>) -> Result<()> {
    let call = f.call().input(&x);
    drop(x); //~ E0505
    call.write()
}

pub fn formula_destination_is_read_during_the_call(f: &Formula, mut y: TensorMut<f32>) {
    let call = f.call().output(&mut y);
    let elements = y.as_slice(); //~ E0502
    drop((call.write(), elements));
}

pub fn kernel_argument_outlives_its_tensor(x: Tensor<f32>) -> KernelArgument<'static> {
    KernelArgument::input(&x) //~ E0515
}

pub fn owner_is_itself_borrowed(ctx: &Context) -> Result<Tensor<f32>> {
    let data = [1.0];
    Tensor::from_owner(ctx, [1], &data) //~ E0597
}

pub fn raw_kernel_without_unsafe(ctx: &Context, module: &CudaModule) -> Result<()> {
    module.launch(ctx, "kernel", LaunchConfig::linear(1, 1), &[]) //~ E0133
}
