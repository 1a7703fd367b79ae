//! No write shows in another tensor, and no tensor outlives its memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::SeqCst};

use rushlight::*;

use crate::common::{context, device, fails};

#[test]
fn a_write_copies_only_what_is_shared() -> Result<()> {
    let mut a = Tensor::new(&context(), [1, 2, 3])?;
    let address = a.as_ptr();
    a.view_mut()?.slice(0)?.fill(7)?;
    a.axpy(&Tensor::new(a.context(), 10)?, 1)?;
    assert_eq!(a.as_ptr(), address);

    let (clone, mut view) = (a.clone(), a.slice(1..)?);
    view.fill(-1)?;
    a.fill(0)?;
    assert_eq!(clone.as_ptr(), address);
    assert_eq!(clone.to_vec()?, [17, 12, 13]);
    assert_eq!((a.to_vec()?, view.to_vec()?), (vec![0; 3], vec![-1; 2]));
    Ok(())
}

#[test]
fn a_broadcast_is_never_written_through() -> Result<()> {
    let ctx = context();
    let mut repeated = Tensor::new(&ctx, [1, 2])?.broadcast_to([2, 2])?;
    repeated.view_mut()?.slice(0)?.fill(0)?;
    assert_eq!(repeated.to_vec()?, [0, 0, 1, 2]);
    let mut view = repeated.view_mut()?.broadcast_to([2, 2, 2])?;
    fails(view.fill(5), ErrorKind::ReadOnly, "read-only");
    Ok(())
}

#[test]
fn what_is_taken_from_a_mutable_view_does_not_see_later_writes() -> Result<()> {
    let mut a = Tensor::new(&context(), [1, 2])?;
    let mut view = a.view_mut()?;
    let inner: &Tensor<i32> = &view;
    let taken = [inner.clone(), inner.slice(..)?, inner.reshape([2])?, inner.to(inner.context())?];
    view.fill(0)?;
    for tensor in taken {
        assert_eq!(tensor.to_vec()?, [1, 2]);
    }
    Ok(())
}

/// That rests on the C library's promise to return a view only from the functions in views.h, so
/// this also tries those that could be tempted to return their input.
#[test]
fn nothing_that_outlives_a_borrow_points_into_it() -> Result<()> {
    let ctx = Context::cpu()?;
    let mut data = vec![1.0, 2.0];
    let view = TensorView::from_slice(&ctx, [1, 2], &data)?;
    assert_eq!(view.clone().mt()?.as_ptr(), data.as_ptr());
    let t: &Tensor<f64> = &view;
    let escaped = [
        t.clone(),
        t.mt()?,
        t.reshape([2])?,
        t.slice(&[][..] as &[Index])?,
        t.to(&Context::cpu()?)?,
        t.contiguous()?,
        t.cast()?,
        t.real()?,
        t.conj()?,
        t.sum([])?,
        t.max(0)?,
        t.cumsum(0)?,
        t.sort(0, Order::Ascending)?,
        t.clamp(None, None)?,
        t.pad(&[], Pad::Edge)?,
        t.triu(0)?,
        Tensor::concatenate([t], 0)?,
        Formula::new(&ctx, "y = x", "x", "", "y")?.call().input(t).run()?,
    ];
    mem::forget(view);
    data.fill(f64::NAN);
    for (position, tensor) in escaped.iter().enumerate() {
        assert_eq!(tensor.to_vec()?, [1.0, 2.0], "at {position}");
    }
    Ok(())
}

/// On the CPU, because the simulator rightly fails a process that leaks.
#[test]
fn forgetting_a_mutable_view_is_only_a_leak() -> Result<()> {
    let mut a = Tensor::new(&Context::cpu()?, [1, 2])?;
    mem::forget(a.view_mut()?);
    let before = a.clone();
    a.fill(0)?;
    assert_eq!((before.to_vec()?, a.to_vec()?), (vec![1, 2], vec![0, 0]));
    Ok(())
}

#[test]
fn a_tensor_keeps_its_context_and_its_base_alive() -> Result<()> {
    let view = Tensor::new(&context(), [1, 2, 3])?.slice(1..)?;
    assert_eq!((&view + &view)?.to_vec()?, [4, 6]);
    Ok(())
}

#[test]
fn only_host_memory_is_lent() -> Result<()> {
    let (ctx, cpu) = (context(), Context::cpu()?);
    let mut a = Tensor::new(&ctx, [1, 2])?;
    let on_cpu = Tensor::new(&cpu, [1, 2])?;
    if ctx.is_cpu() {
        assert_eq!(a.as_slice(), Some(&[1, 2][..]));
        assert_eq!(on_cpu.to(&ctx)?.as_ptr(), on_cpu.as_ptr());
    } else {
        assert_eq!(a.as_slice(), None);
        fails(a.as_mut_slice(), ErrorKind::WrongDevice, "cuda:0");
        fails(TensorView::from_slice(&ctx, [1], &[1]), ErrorKind::WrongDevice, "cuda:0");
        fails(&a + &on_cpu, ErrorKind::WrongDevice, "cpu");
        fails(&a + Tensor::new(&context(), 1), ErrorKind::WrongDevice, "another context");
    }
    let mut empty = Tensor::<f64>::from_vec(&cpu, [0, 3], Vec::new())?;
    assert!(empty.as_mut_slice()?.is_empty());
    Ok(())
}

#[test]
fn an_owner_is_dropped_with_the_last_view_or_on_failure() -> Result<()> {
    let data: Arc<[i32]> = [1, 2].into();
    let view = Tensor::from_owner(&Context::cpu()?, [2], data.clone())?.flip(0)?;
    assert_eq!(Arc::strong_count(&data), 2);
    drop(view);
    assert!(Tensor::from_owner(&context(), [3], data.clone()).is_err());
    assert_eq!(Arc::strong_count(&data), 1);

    // The elements of an array are inside the owner, and move with it.
    assert_eq!(Tensor::from_owner(&context(), [2], [5, 6])?.to_vec()?, [5, 6]);
    Ok(())
}

#[test]
fn device_memory_is_adopted_without_a_copy() -> Result<()> {
    let ctx = context();
    let mut owner = Tensor::new(&ctx, [1, 2, 3, 4])?;
    let data = owner.as_mut_ptr()?;
    // SAFETY: the owner holds four elements on this context, and nothing else uses them.
    let adopted = unsafe { Tensor::from_raw_parts(&ctx, data, &[2], &[2], owner)? };
    assert_eq!((adopted.as_ptr(), adopted.to_vec()?), (data.cast_const(), vec![1, 3]));
    drop(adopted);
    assert_eq!(ctx.memory_stats()?.live_tensors, 0);
    Ok(())
}

#[test]
fn a_panic_in_an_owners_drop_stops_short_of_c() -> Result<()> {
    struct Panics;
    impl AsRef<[u8]> for Panics {
        fn as_ref(&self) -> &[u8] {
            &[1]
        }
    }
    impl Drop for Panics {
        fn drop(&mut self) {
            panic!("on purpose");
        }
    }
    let ctx = Context::cpu()?;
    drop(Tensor::from_owner(&ctx, [1], Panics)?);
    assert_eq!(ctx.memory_stats()?.live_tensors, 0);
    Ok(())
}

#[test]
fn an_allocator_gets_back_all_that_it_gave() -> Result<()> {
    struct Counting {
        bytes: AtomicIsize,
        exhausted: AtomicBool,
    }
    // SAFETY: it passes each request on to `System`, or refuses it.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            if self.exhausted.load(SeqCst) {
                return std::ptr::null_mut();
            }
            self.bytes.fetch_add(layout.size() as isize, SeqCst);
            // SAFETY: the caller's promise.
            unsafe { System.alloc(layout) }
        }
        unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
            self.bytes.fetch_sub(layout.size() as isize, SeqCst);
            // SAFETY: the caller's promise.
            unsafe { System.dealloc(memory, layout) }
        }
    }
    static COUNTING: Counting =
        Counting { bytes: AtomicIsize::new(0), exhausted: AtomicBool::new(false) };

    let ctx = ContextOptions::new().allocator(&COUNTING).cache_memory(false).open(&device())?;
    let a = Tensor::new(&ctx, [1, 2])?;
    COUNTING.exhausted.store(true, SeqCst);
    fails(a.contiguous(), ErrorKind::NoMemory, "out of memory");
    drop(ctx);
    assert!(COUNTING.bytes.load(SeqCst) > 0);
    drop(a);
    assert_eq!(COUNTING.bytes.load(SeqCst), 0);
    Ok(())
}

#[test]
fn a_memory_limit_of_zero_is_a_limit() -> Result<()> {
    let ctx = ContextOptions::new().memory_limit(0).open(&device())?;
    fails(Tensor::new(&ctx, [1]), ErrorKind::NoMemory, "limit");
    ctx.set_memory_limit(None)?;
    Tensor::new(&ctx, [1]).map(drop)
}
