//! The declarations of `rushlight/mpi.h`.

use std::ffi::c_void;

use mpi::ffi::MPI_Comm;
use rushlight::sys::{rush_context, rush_status, rush_tensor};

pub type Group = *mut c_void;
pub type Context = *mut rush_context;
pub type Input = *const rush_tensor;
pub type Output = *mut *mut rush_tensor;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Options {
    pub size: usize,
    pub message_bytes: usize,
    pub cuda_aware: i32,
    pub allow_non_finite: i32,
}

#[rustfmt::skip]
unsafe extern "C" {
    pub fn rush_mpi_group_new(ctx: Context, communicator: MPI_Comm, options: *const Options,
                              out: *mut Group) -> rush_status;
    pub fn rush_mpi_group_release(group: Group);
    pub fn rush_mpi_broadcast(ctx: Context, group: Group, t: Input, root: i32, out: Output)
                              -> rush_status;
    pub fn rush_mpi_all_reduce(ctx: Context, group: Group, t: Input, reduction: i32, out: Output)
                               -> rush_status;
    pub fn rush_mpi_average_gradients(ctx: Context, group: Group, count: i32,
                                      gradients: *const Input, weight: f64, averages: Output)
                                      -> rush_status;
    pub fn rush_mpi_qr(ctx: Context, group: Group, a: Input, q: Output, r: Output) -> rush_status;
    pub fn rush_mpi_svd(ctx: Context, group: Group, a: Input, u: Output, s: Output, vh: Output)
                        -> rush_status;
    pub fn rush_mpi_svd_top_k(ctx: Context, group: Group, a: Input, k: i64, u: Output, s: Output,
                              vh: Output) -> rush_status;
}
