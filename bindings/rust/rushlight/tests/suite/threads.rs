use std::thread;

use rushlight::*;

use crate::common::{context, fails};

fn on_threads(count: i32, work: impl Fn(i32) -> Result<()> + Sync) -> Result<()> {
    let work = &work;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|id| scope.spawn(move || work(id))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn what_may_cross_threads_does() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Context, ContextOptions, Error, Generator, Formula, CudaModule, Statuses)>();
    shareable::<(Tensor<f32>, TensorView<f32>, TensorMut<f32>, Svd<Complex64>)>();
}

#[test]
fn threads_that_share_a_context_get_their_own_results_and_messages() -> Result<()> {
    let ctx = context();
    let shared = Tensor::new(&ctx, [1, 2])?;
    let rounds = if ctx.is_cpu() { 20_000 } else { 50 };
    on_threads(4, |id| {
        for _ in 0..rounds {
            let mut mine = shared.clone();
            mine.axpy(&shared, id)?;
            assert_eq!(mine.to_vec()?, [1 + id, 2 + 2 * id]);
            fails(mine.flip(10 + id), ErrorKind::Shape, &format!("axis {}", 10 + id));
        }
        Ok(())
    })?;
    assert_eq!(shared.to_vec()?, [1, 2]);
    assert_eq!(ctx.memory_stats()?.live_tensors, 1);
    Ok(())
}

#[test]
fn transfers_in_opposite_directions_do_not_deadlock() -> Result<()> {
    let ends = [Tensor::new(&context(), [0])?, Tensor::new(&context(), [1])?];
    on_threads(2, |id| {
        let (from, to) = (&ends[id as usize], &ends[1 - id as usize]);
        for _ in 0..300 {
            assert_eq!(from.to(to.context())?.item()?, id);
        }
        Ok(())
    })
}

#[test]
fn a_tensor_may_be_dropped_elsewhere_while_work_on_it_is_queued() -> Result<()> {
    let ctx = context();
    let a = Tensor::new(&ctx, [1, 2])?;
    let doubled = (&a + &a)?;
    thread::spawn(move || drop(a)).join().unwrap();
    let _reuses_the_memory = Tensor::new(&ctx, [9, 9])?;
    assert_eq!(doubled.to_vec()?, [2, 4]);
    Ok(())
}
