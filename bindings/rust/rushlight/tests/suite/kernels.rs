use rushlight::*;

use crate::common::{assert_close, context, device, fails};

#[test]
fn a_formula_outlives_its_context_and_runs_on_another() -> Result<()> {
    let text = "s = sigmoid(z); out = (1 - s) * s";
    let formula = Formula::new(&Context::cpu()?, text, "z", "", "out, s")?;
    assert_eq!(
        [formula.input_count(), formula.parameter_count(), formula.output_count()],
        [1, 0, 2]
    );
    let z = Tensor::new(&context(), [1.0, 2.0, 3.0])?;
    let [out, s]: [Tensor<f64>; 2] = formula.call().input(&z).run()?;
    assert_close(&out.to_vec()?, &[0.1966, 0.1050, 0.0452], 5e-5);
    assert_close(&s.to_vec()?, &[0.7311, 0.8808, 0.9526], 5e-5);
    Ok(())
}

#[test]
fn a_call_that_does_not_fit_its_formula_fails_and_leaks_nothing() -> Result<()> {
    let ctx = context();
    let formula = Formula::new(&ctx, "y = x; big = x > 1", "x", "", "y, big")?;
    let (x, mut y) = (Tensor::new(&ctx, [2.0f32])?, Tensor::new(&ctx, [0.0f32])?);
    let call = || formula.call().input(&x);
    fails(call().run::<[Tensor<f32>; 2]>(), ErrorKind::DType, "output 1 is bool");
    fails(call().run::<Tensor<f32>>(), ErrorKind::Argument, "output");
    fails(call().output(&mut y.view_mut()?).run::<Tensor<f32>>(), ErrorKind::Argument, "write");
    fails(formula.call().write(), ErrorKind::Argument, "no tensor");
    assert_eq!(ctx.memory_stats()?.live_tensors, 2);
    Ok(())
}

#[test]
fn a_formula_writes_in_place_but_not_into_a_clone_or_a_broadcast() -> Result<()> {
    let ctx = context();
    let formula = Formula::new(&ctx, "y = y * k", "y", "k", "y")?;
    let mut y = Tensor::new(&ctx, [1.0f32, 2.0])?;
    let before = y.clone();
    formula.call().in_out(&mut y.view_mut()?.slice(1..)?).parameter(10).write()?;
    assert_eq!((before.to_vec()?, y.to_vec()?), (vec![1.0, 2.0], vec![1.0, 20.0]));

    let mut repeated = y.view_mut()?.broadcast_to([2, 2])?;
    fails(
        formula.call().in_out(&mut repeated).parameter(1).write(),
        ErrorKind::ReadOnly,
        "read-only",
    );
    Ok(())
}

const ACCUMULATE: &str = r#"
extern "C" __global__ void accumulate(float *y, const float *x, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += FACTOR * x[i];
}"#;

#[test]
fn a_raw_kernel_runs_on_a_gpu_and_is_refused_on_the_cpu() -> Result<()> {
    let ctx = context();
    let module = CudaModule::compile(&ctx, ACCUMULATE, &["-DFACTOR=2"]);
    if ctx.is_cpu() {
        fails(module, ErrorKind::WrongDevice, "rush_cuda_compile");
        return Ok(());
    }
    let module = module?;
    let (x, mut y) = (Tensor::new(&ctx, [1.0f32, 2.0, 3.0])?, Tensor::new(&ctx, [10.0f32; 3])?);
    let size = LaunchConfig::linear(3, 2);
    for size in [size, LaunchConfig::new([2, 0, 1], size.block)] {
        let mut y = y.view_mut()?;
        let arguments = [
            KernelArgument::output(&mut y),
            KernelArgument::input(&x),
            KernelArgument::value(&3u32),
        ];
        // SAFETY: the types match the kernel's, and both tensors have three elements.
        unsafe { module.launch(&ctx, "accumulate", size, &arguments)? };
    }
    drop((x, module));
    assert_eq!(y.to_vec()?, [12.0, 14.0, 16.0]);

    fails(CudaModule::compile(&ctx, ACCUMULATE, &[]), ErrorKind::Compile, "FACTOR");
    // SAFETY: PTX is text, which holds no offsets.
    fails(unsafe { CudaModule::load(&ctx, b"not a kernel") }, ErrorKind::Compile, "rush_cuda_load");
    Ok(())
}

#[test]
fn a_context_adopts_a_stream_on_a_gpu_and_not_on_the_cpu() -> Result<()> {
    let owner = context();
    let stream = if owner.is_cpu() { std::ptr::null_mut() } else { owner.cuda_stream()? };
    // SAFETY: the stream's owner is dropped last.
    let guest = unsafe { ContextOptions::new().cuda_stream(stream) }.open(&device());
    if owner.is_cpu() {
        fails(guest, ErrorKind::Argument, "stream");
    } else {
        assert_eq!(guest?.cuda_stream()?, stream);
    }
    Ok(())
}
