//! The tape beside copy-on-write, borrows and threads; custom operations; models and optimizers.

use rushlight::nn::*;
use rushlight::*;

use crate::common::{assert_close, context, fails};

fn watching(ctx: &Context, values: [f64; 2]) -> Result<(Tape, Tensor<f64>)> {
    let (mut tape, mut w) = (Tape::new(ctx)?, Tensor::new(ctx, values)?);
    tape.watch(&mut w)?;
    Ok((tape, w))
}

#[test]
fn clones_and_writes_do_not_corrupt_a_gradient() -> Result<()> {
    let ctx = context();
    let mut w = Tensor::new(&ctx, [1.0f64, 2.0])?;
    let (mut earlier, mut tape) = (w.clone(), Tape::new(&ctx)?);
    tape.watch(&mut w)?;
    let mut y = (&w * &earlier)?;
    earlier.fill(9.0)?;
    fails(y.as_mut_ptr(), ErrorKind::NoGradient, "would not see");
    y.axpy(&w.clone(), 10.0)?;
    let (loss, mut written) = (y.sum(..)?, w.clone());
    written.fill(0.0)?;
    let stale = tape.gradients_with(&loss, None, [&written], GradientOptions::new());
    fails(stale, ErrorKind::NoGradient, "written to");
    assert_eq!(tape.gradients(&loss, [&w])?[0].to_vec()?, [11.0, 12.0]);
    assert!(w.is_unique() && !ctx.has_tape());
    Ok(())
}

#[test]
fn a_paused_write_refuses_a_gradient_whether_or_not_it_copies() -> Result<()> {
    type Write = fn(&mut Tensor<f64>, &Tensor<f64>) -> Result<()>;
    let writes: [Write; 4] = [
        |y, x| y.axpy(x, 1.0),
        |y, x| x.context().no_grad(|| y.axpy(x, 1.0)),
        |y, _| y.view_mut()?.slice(0)?.fill(0.0),
        |y, x| y.load_state_dict(&x.state_dict()?),
    ];
    let ctx = context();
    let x = Tensor::ones(&ctx, [2])?;
    for (write, sharing) in writes.into_iter().flat_map(|write| [0, 1, 2].map(|i| (write, i))) {
        let (tape, w) = watching(&ctx, [1.0, 2.0])?;
        let mut y = if sharing == 2 { w.clone() } else { (&w * 2.0)? };
        let _clone = (sharing == 1).then(|| y.clone());
        ctx.no_grad(|| write(&mut y, &x).map(|()| assert!(!ctx.is_recording())))?;
        assert!(ctx.is_recording());
        fails(tape.gradients(&(&y + &w)?.sum(..)?, [&w]), ErrorKind::Overwritten, "");
    }
    Ok(())
}

#[test]
fn a_weight_is_updated_during_a_pause_and_watched_again() -> Result<()> {
    let ctx = context();
    let (mut tape, mut w) = watching(&ctx, [1.0, 2.0])?;
    for expected in [[1.0, 2.0], [0.5, 1.0], [0.25, 0.5]] {
        let constant = ctx.no_grad(|| w.contiguous())?;
        let loss = (&w * &constant)?.sum(..)?;
        let [gradient] = tape.gradients_with(&loss, None, [&w], GradientOptions::new())?;
        let gradient = gradient.unwrap();
        assert_eq!(gradient.to_vec()?, expected);
        ctx.no_grad(|| w.axpy(&gradient, -0.5))?;
        tape.watch(&mut w)?;
    }
    ctx.no_grad(|| w.fill(3.0))?;
    let earlier = w.clone();
    tape.watch(&mut w)?;
    assert_eq!(tape.gradients(&(&w * &earlier)?.sum(..)?, [&w])?[0].to_vec()?, [3.0, 3.0]);
    Ok(())
}

#[test]
fn a_refused_write_leaves_the_tensor_watched() -> Result<()> {
    let ctx = context();
    let (tape, mut w) = watching(&ctx, [1.0, 2.0])?;
    fails(w.as_mut_slice(), ErrorKind::NoGradient, "would not see");
    fails(ctx.no_grad(|| w.as_mut_ptr()), ErrorKind::NoGradient, "would not see");
    assert_eq!(tape.gradients(&(&w * &w)?.sum(..)?, [&w])?[0].to_vec()?, [2.0, 4.0]);
    Ok(())
}

#[test]
fn each_parameter_counts_its_own_steps() -> Result<()> {
    let ctx = context();
    let mut model = [Tensor::new(&ctx, 1.0f64)?, Tensor::new(&ctx, 1.0)?];
    let (mut optimizer, mut gradients) = (Adam::new(0.1), Dict::new(&ctx)?);
    gradients.insert("0", &Tensor::new(&ctx, 2.0f64)?)?;
    for _ in 0..20 {
        optimizer.step(&mut model, &gradients)?;
    }
    assert!(optimizer.state_dict()?.names().eq(["0.exp_avg", "0.exp_avg_sq", "0.step"]));
    gradients.insert("1", &Tensor::new(&ctx, 2.0f64)?)?;
    optimizer.step(&mut model, &gradients)?;
    assert_eq!(optimizer.state_dict()?.get::<i64>("1.step")?.item()?, 1);
    assert_close(&model[1].to_vec()?, &[0.9], 1e-7);
    Ok(())
}

#[test]
fn a_bare_tensor_loads_what_it_saved() -> Result<()> {
    let ctx = context();
    for ending in ["safetensors", "npz", "npy", "pt"] {
        let path = std::env::temp_dir().join(format!("bare-{}.{ending}", std::process::id()));
        let mut w = Tensor::new(&ctx, [1.0f32, 2.0])?;
        w.save(&path)?;
        w.fill(0.0)?;
        let loaded = w.load(&path);
        std::fs::remove_file(path).unwrap();
        loaded?;
        assert_eq!(w.to_vec()?, [1.0, 2.0]);
    }
    Ok(())
}

#[test]
fn the_tape_keeps_no_borrowed_memory_from_any_thread() -> Result<()> {
    let ctx = Context::cpu()?;
    let ((tape, w), mut data) = (watching(&ctx, [1.0, 1.0])?, [2.0f64, 3.0]);
    let product = Formula::new(&ctx, "y = a * b", "a, b", "", "y")?;
    let work = || {
        let x = TensorView::from_slice(&ctx, [2], &data)?;
        let fused: Tensor<f64> = product.call().input(&w).input(&*x).run()?;
        let loss = (&w * &x + fused)?.sum(..)? + x.matmul(&w);
        std::mem::forget(x);
        loss
    };
    let loss = std::thread::scope(|scope| scope.spawn(work).join().unwrap())?;
    data.fill(f64::NAN);
    assert_eq!(tape.gradients(&loss, [&w])?[0].to_vec()?, [6.0, 9.0]);
    Ok(())
}

#[test]
fn a_custom_operation_reenters_its_context_and_may_panic() -> Result<()> {
    let ctx = context();
    let square = CustomOperation::<f64, 1, 1>::new("square", |[x]| Ok([(x * x)?]));
    let by_inner_tape = square.clone().backward(|pass| {
        let mut x = pass.inputs[0].clone();
        let mut tape = Tape::new(x.context())?;
        tape.watch(&mut x)?;
        let seed = Some(&pass.output_gradients[0]);
        tape.gradients_with(&(&x * &x)?, seed, [&x], GradientOptions::new())
    });
    let (tape, w) = watching(&ctx, [1.0, 2.0])?;
    let [y] = by_inner_tape.apply([&w])?;
    drop(by_inner_tape);
    assert_eq!(tape.gradients(&y.sum(..)?, [&w])?[0].to_vec()?, [2.0, 4.0]);

    let (tape, w) = watching(&ctx, [1.0, 2.0])?;
    let [y] = square.backward(|_| panic!("on purpose")).apply([&w])?;
    fails(tape.gradients(&y.sum(..)?, [&w]), ErrorKind::Callback, "square failed: it panicked");
    assert!(w.is_unique());
    Ok(())
}

#[test]
fn a_gradient_passes_through_a_plugin() -> Result<()> {
    let ctx = context();
    let (tape, z) = watching(&ctx, [0.0, 3f64.ln()])?;
    let y: Tensor<f64> = crate::sharing::d_sigmoid(&ctx).call("d_sigmoid").input(&z).run()?;
    assert_close(&tape.gradients(&y.sum(..)?, [&z])?[0].to_vec()?, &[0.0, -0.09375], 1e-14);
    Ok(())
}

#[test]
fn optimizers_work_in_place_and_resume() -> Result<()> {
    type Make = fn() -> Box<dyn Optimizer>;
    let cases: [(Make, f64); 3] = [
        (|| Box::new(Sgd::new(0.1).momentum(0.5)), 0.75),
        (|| Box::new(Adam::new(0.1)), 0.8),
        (|| Box::new(AdamW::new(0.1).weight_decay(1.0)), 0.62),
    ];
    let ctx = context();
    for (make, expected) in cases {
        let (mut model, mut optimizer) = ([Tensor::new(&ctx, 1.0f64)?], make());
        let address = model[0].as_ptr();
        for _ in 0..2 {
            let mut tape = Tape::new(&ctx)?;
            tape.watch(&mut model)?;
            let gradients = tape.backward(&model[0].sum(..)?, &model)?;
            optimizer.step(&mut model, &gradients)?;
            assert_eq!(model[0].as_ptr(), address);
            fails(optimizer.step(&mut (), &gradients), ErrorKind::Key, "not a parameter");
            let state = optimizer.state_dict()?;
            optimizer = make();
            optimizer.load_state_dict(&state)?;
        }
        assert_close(&model[0].to_vec()?, &[expected], 1e-7);
    }
    Ok(())
}

#[test]
fn a_model_has_modes_and_its_state_round_trips() -> Result<()> {
    let ctx = context();
    let init = &mut Init::<f64>::new(&ctx, 1);
    let table = Frozen(Embedding::new(init, 3, 2)?.with_padding(0)?);
    let mut model = (table, BatchNorm::new(init, 2)?, Dropout::new(init, 1.0));
    let (mut fresh, x) = (model.clone(), model.0.forward(&Tensor::new(&ctx, [0, 1])?)?);
    assert_eq!(x.slice(0)?.to_vec()?, [0.0; 2]);
    assert!(model.named_parameters().iter().map(|(name, _)| name).eq(["1.weight", "1.bias"]));
    assert_eq!(model.2.forward(&model.1.forward(&x)?)?.to_vec()?, [0.0; 4]);
    model.eval();
    assert_eq!(model.2.forward(&x)?.to_vec()?, x.to_vec()?);
    model.1.forward(&x)?;

    let bytes = model.state_dict()?.to_bytes()?;
    let mut state = Dict::from_bytes(&ctx, &bytes)?;
    assert_eq!(fresh.1.running_mean.to_vec()?, [0.0; 2]);
    fresh.load_state_dict(&state)?;
    assert_eq!(fresh.1.num_batches_tracked.item()?, 1);
    assert_close(&fresh.1.running_mean.to_vec()?, &(x.mean(0)? * 0.1)?.to_vec()?, 1e-15);

    let mut published = Dict::new(&ctx)?;
    for name in ["weight", "bias", "running_mean", "running_var"] {
        published.insert(&format!("bn.{name}"), &Tensor::new(&ctx, [2.0f32, 3.0])?)?;
    }
    fresh.1.load_state_dict_with(&published, DictCopyOptions::new().prefix("bn."))?;
    assert_eq!(fresh.1.running_var.to_vec()?, [2.0, 3.0]);
    assert_eq!(fresh.1.num_batches_tracked.item()?, 1);
    fresh.1.running_var.0.move_to(&ctx)?; // With `nn::*`, no other trait has a method of this name.

    state.insert("1.running_var", &x)?;
    assert!(fresh.load_state_dict(&state).unwrap_err().message().contains("1.running_var"));
    Ok(())
}
