//! Plugins and DLPack.

use rushlight::*;

use crate::common::{assert_close, context, fails};

/// The binary that CMake builds for every language's tests.
pub fn d_sigmoid(ctx: &Context) -> Plugin {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../build");
    let build = std::env::var("RUSHLIGHT_BUILD").unwrap_or_else(|_| default.into());
    // SAFETY: it is our own plugin.
    unsafe { Plugin::load(ctx, format!("{build}/examples/d_sigmoid.so")) }.unwrap()
}

#[test]
fn a_plugin_is_listed_and_called() -> Result<()> {
    let ctx = context();
    let plugin = d_sigmoid(&ctx);
    let listed: Vec<_> = plugin.operations().map(|o| (o.name, o.inputs, o.outputs)).collect();
    assert_eq!(listed, [("d_sigmoid", 1, 1)]);
    assert_eq!(plugin.operation("d_sigmoid").map(|o| o.parameters), Some(0));
    assert_eq!(plugin.operation("other"), None);

    let mut z = Tensor::new(&ctx, [0.0, 3f64.ln()])?;
    let slope: Tensor<f64> = plugin.call("d_sigmoid").input(&z).run()?;
    let of_borrowed: Tensor<f64> = plugin.call("d_sigmoid").input(&*z.view_mut()?).run()?;
    fails(plugin.call("other").on(&ctx).run::<Tensor<f64>>(), ErrorKind::Argument, "it has d_sig");
    fails(plugin.call("d_sigmoid").input(&z).run::<Tensor<f32>>(), ErrorKind::DType, "is f64");
    drop(plugin);
    assert_close(&slope.to_vec()?, &[0.25, 0.1875], 1e-15);
    assert_eq!(of_borrowed.to_vec()?, slope.to_vec()?);
    // SAFETY: there is no such file.
    fails(unsafe { Plugin::load(&ctx, "absent.so") }, ErrorKind::NoLibrary, "absent.so");
    Ok(())
}

#[test]
fn dlpack_shares_memory_and_gives_it_back() -> Result<()> {
    let (ctx, other, options) = (context(), context(), DlpackOptions::new());
    let a = Tensor::new(&ctx, [[1.0f32, 2.0], [3.0, 4.0]])?.mt()?;
    // SAFETY: each struct is taken over once, and the only write is to a read-only import.
    unsafe {
        let legacy = Dlpack::Legacy(a.to_dlpack_legacy()?);
        let b = Tensor::<f32>::from_dlpack_with(&other, legacy, options)?;
        assert_eq!((b.as_ptr(), b.to_vec()?), (a.as_ptr(), vec![1.0, 3.0, 2.0, 4.0]));
        assert!(!a.is_unique());

        let frozen = Dlpack::Versioned(a.to_dlpack_with(options.read_only(true))?);
        Tensor::<f32>::from_dlpack_with(&other, frozen, options)?.view_mut()?.fill(0.0)?;
        assert_eq!(a.to_vec()?, [1.0, 3.0, 2.0, 4.0]);

        let ordered = if ctx.is_cpu() { options } else { options.stream(other.cuda_stream()?) };
        let mistyped = Dlpack::Versioned(a.to_dlpack_with(ordered)?);
        fails(
            Tensor::<f64>::from_dlpack_with(&other, mistyped, options),
            ErrorKind::DType,
            "is f32",
        );
    }
    assert!(a.is_unique());
    Ok(())
}
