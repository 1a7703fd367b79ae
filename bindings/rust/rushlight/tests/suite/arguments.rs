//! Element types, shapes, indices and operators on their way to C.

use rushlight::*;

use crate::common::{context, fails};

fn round_trip<T: Element>(values: [T; 2]) -> Result<()> {
    let ctx = context();
    assert_eq!(T::DTYPE.size(), size_of::<T>());
    assert_eq!(Tensor::new(&ctx, values)?.to_vec()?, values);
    for value in values {
        assert_eq!(Tensor::full(&ctx, [], value)?.item()?, value);
    }
    Ok(())
}

#[test]
fn every_type_travels_exactly_as_data_and_as_a_scalar() -> Result<()> {
    macro_rules! extremes {
        ($($type:ty),+) => { $(round_trip([<$type>::MIN, <$type>::MAX])?;)+ };
    }
    extremes!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
    #[cfg(feature = "half")]
    extremes!(f16, bf16);
    round_trip([false, true])?;
    round_trip([Complex32::new(0.1, -2.0), Complex32::I])?;
    round_trip([Complex64::new(0.1, -2.0), Complex64::I])
}

#[test]
#[allow(clippy::reversed_empty_ranges, reason = "these run backwards, or count from the end")]
fn slices_follow_python() -> Result<()> {
    let a = Tensor::new(&context(), [0, 1, 2, 3, 4])?;
    let cases: [(Index, &[i32]); 11] = [
        ((..).into(), &[0, 1, 2, 3, 4]),
        ((1..-1).into(), &[1, 2, 3]),
        ((..=-1).into(), &[0, 1, 2, 3, 4]),
        ((..=-4).into(), &[0, 1]),
        ((3..=usize::MAX).into(), &[3, 4]),
        ((9..).into(), &[]),
        (step(.., -2), &[4, 2, 0]),
        (step(3..1, -1), &[3, 2]),
        (step(3..=1, -1), &[3, 2, 1]),
        (step(2..=0, -1), &[2, 1, 0]),
        (step(..=-1, -1), &[4]),
    ];
    for (index, expected) in cases {
        assert_eq!(a.slice(index)?.to_vec()?, expected, "{index:?}");
    }
    fails(a.slice(5), ErrorKind::Index, "5");
    fails(a.slice(usize::MAX), ErrorKind::Index, "index");
    fails(a.slice(step(.., 0)), ErrorKind::Argument, "step");
    fails(a.slice((.., ..)), ErrorKind::Shape, "axis 1");
    Ok(())
}

#[test]
fn an_index_that_removes_an_axis_does_not_shift_the_next() -> Result<()> {
    let a = Tensor::from_vec(&context(), [2, 3, 4], (0..24).collect())?;
    assert_eq!(a.slice((1, 1.., 2))?.to_vec()?, [18, 22]);
    Ok(())
}

#[test]
fn an_empty_list_of_axes_is_none_and_not_all() -> Result<()> {
    let a = Tensor::new(&context(), [[1.0, 2.0]])?;
    assert_eq!(a.sum([])?.to_vec()?, [1.0, 2.0]);
    assert_eq!(a.sum(KeepDims(..))?.shape(), [1, 1]);
    assert_eq!(a.squeeze([])?.shape(), [1, 2]);
    Ok(())
}

#[test]
fn bad_arguments_are_errors_that_leave_the_context_usable() -> Result<()> {
    let ctx = context();
    let a = Tensor::new(&ctx, [1.0f32, 2.0])?;
    fails(Tensor::<f32>::zeros(&ctx, [usize::MAX, 0]), ErrorKind::Shape, "overflows");
    fails(Tensor::<f32>::zeros(&ctx, [1 << 30; 3]), ErrorKind::Shape, "overflows");
    fails(Tensor::<f32>::zeros(&ctx, [1; MAX_RANK + 1]), ErrorKind::Shape, "rank 17");
    fails(Tensor::from_slice(&ctx, [3], &[1, 2]), ErrorKind::Shape, "2 elements");
    fails(Tensor::from_vec(&ctx, [3], vec![1, 2]), ErrorKind::Shape, "2 elements");
    fails(a.copy_to_slice(&mut [0.0; 3]), ErrorKind::Shape, "[2]");
    fails(a.item(), ErrorKind::Shape, "one element");
    fails(a.dims::<2>(), ErrorKind::Shape, "rank 2");
    fails(a.reshape([INFER, INFER]), ErrorKind::Shape, "more than one");
    fails(Tensor::<f32>::stack([], 0), ErrorKind::Argument, "no tensors");
    fails(Tensor::new(&ctx, Complex32::I)?.cast::<f32>(), ErrorKind::DType, "c64");
    fails(Context::new("c\0u"), ErrorKind::Argument, "NUL");
    fails(Context::new("tpu"), ErrorKind::Argument, "tpu");
    #[cfg(target_pointer_width = "64")]
    fails(a.broadcast_to([1 << 59, 2])?.to_vec(), ErrorKind::NoMemory, "no room");
    assert_eq!(a.to_vec()?, [1.0, 2.0]);
    assert_eq!(ctx.memory_stats()?.live_tensors, 1);
    Ok(())
}

#[test]
fn operators_keep_their_operands_in_order_and_pass_errors_on() -> Result<()> {
    let ctx = context();
    let (a, b) = (Tensor::new(&ctx, [8.0f32, 2.0])?, Tensor::new(&ctx, [4.0f32, 1.0])?);
    assert_eq!((&a - &b)?.to_vec()?, [4.0, 1.0]);
    assert_eq!((&a - 1.0)?.to_vec()?, [7.0, 1.0]);
    assert_eq!((1.0 - &a)?.to_vec()?, [-7.0, -1.0]);
    assert_eq!((&a - &b - &a)?.to_vec()?, [-4.0, -1.0]);
    assert_eq!((&a - (&b - &a))?.to_vec()?, [12.0, 3.0]);

    let z = Tensor::new(&ctx, Complex32::I)?;
    assert_eq!((&z * &b)?.to_vec()?, [Complex32::I * 4.0, Complex32::I]);

    let three = Tensor::<f32>::ones(&ctx, [3])?;
    fails(&a + &three - &b, ErrorKind::Shape, "rush_add");
    fails(&b - (&a + &three), ErrorKind::Shape, "rush_add");
    Ok(())
}

/// The doctests give each of these a scalar, which takes another way through C.
#[test]
fn binary_methods_agree_on_a_tensor_and_a_scalar() -> Result<()> {
    let ctx = Context::cpu()?;
    let (x, two) = (Tensor::new(&ctx, [-3.0, 2.0, 5.0])?, Tensor::new(&ctx, 2.0)?);
    macro_rules! agree {
        ($($method:ident),+) => {
            $(assert_eq!(x.$method(&two)?.to_vec()?, x.$method(2.0)?.to_vec()?);)+
        };
    }
    agree!(pow, floor_divide, remainder, minimum, maximum, atan2);
    agree!(equal, not_equal, less, less_equal, greater, greater_equal);
    Ok(())
}

#[test]
fn a_fault_in_the_data_is_reported_by_the_next_read() -> Result<()> {
    let quotient = Tensor::new(&context(), [1])?.floor_divide(0).and_then(|t| t.to_vec());
    fails(quotient, ErrorKind::DivideByZero, "zero");
    Ok(())
}

#[test]
fn display_abridges_unless_asked_not_to() -> Result<()> {
    let a = Tensor::from_vec(&context(), [5000], (0..5000).collect())?;
    let (short, whole) = (format!("{a}"), format!("{a:#}"));
    assert!(short.contains("4999") && !short.contains("2500"), "{short}");
    assert!(whole.contains("2500") && whole.contains(a.device()));
    Ok(())
}

#[test]
fn a_generator_advances_only_on_success_and_agrees_with_the_cpu() -> Result<()> {
    let (ctx, mut generator) = (context(), Generator::new(3));
    assert!(Tensor::<f32>::random_uniform(&ctx, &mut generator, [4], 1.0..1.0).is_err());
    assert_eq!(generator, Generator::new(3));
    let first = Tensor::<f32>::random_uniform(&ctx, &mut generator, [4], 0.0..1.0)?.to_vec()?;
    let second = Tensor::<f32>::random_uniform(&ctx, &mut generator, [4], 0.0..1.0)?.to_vec()?;
    let both =
        Tensor::<f32>::random_uniform(&Context::cpu()?, &mut Generator::new(3), [8], 0.0..1.0)?;
    assert_eq!([first, second].concat(), both.to_vec()?);
    Ok(())
}
