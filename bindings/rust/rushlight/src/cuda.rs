//! Running your own CUDA kernels.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use crate::dims::c_count;
use crate::error::c_text;
use crate::{Context, Element, Result, Tensor, TensorMut, sys};

impl Context {
    /// The context's `cudaStream_t`, valid as long as the context. Work that you queue on it, with
    /// its GPU as the current device, is ordered with the context's own. An error on the CPU.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(ctx.cuda_stream().unwrap_err().kind(), ErrorKind::WrongDevice);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cuda_stream(&self) -> Result<*mut c_void> {
        let mut stream = ptr::null_mut();
        call!(self, rush_cuda_stream(&mut stream))?;
        Ok(stream)
    }
}

/// Kernels loaded on one GPU, which any context on that GPU may launch. Dropping it waits until the
/// GPU is idle. For a kernel that is safe and runs on the CPU too, see [`Formula`](crate::Formula).
///
/// ```no_run
/// # use rushlight::*;
/// const SOURCE: &str = r#"
/// extern "C" __global__ void accumulate(float *y, const float *x, unsigned n) {
///     const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
///     if (i < n) y[i] += x[i];
/// }"#;
///
/// let ctx = Context::new("cuda")?;
/// let module = CudaModule::compile(&ctx, SOURCE, &[])?;
/// let x = Tensor::<f32>::ones(&ctx, [1000])?;
/// let mut y = Tensor::<f32>::zeros(&ctx, [1000])?;
/// let mut destination = y.view_mut()?;
/// let arguments = [
///     KernelArgument::output(&mut destination),
///     KernelArgument::input(&x),
///     KernelArgument::value(&1000u32),
/// ];
/// // SAFETY: the types match the kernel's, and it stays inside both tensors.
/// unsafe { module.launch(&ctx, "accumulate", LaunchConfig::linear(1000, 256), &arguments)? };
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct CudaModule(*mut sys::rush_cuda_module);

// SAFETY: a module may be launched from many threads at once, and released on any.
unsafe impl Send for CudaModule {}
// SAFETY: as above.
unsafe impl Sync for CudaModule {}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::rush_cuda_module_release(self.0) }
    }
}

impl CudaModule {
    /// Compiles CUDA C++ for the context's GPU, and caches the result on disk. `options` are
    /// NVRTC's, such as `"-DN=4"`. An error's message holds the start of the compiler's log.
    pub fn compile(ctx: &Context, source: &str, options: &[&str]) -> Result<Self> {
        let source = c_text(source, "source")?;
        let texts = options.iter().map(|option| c_text(option, "an option"));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        let mut raw = ptr::null_mut();
        call!(
            ctx,
            rush_cuda_compile(source.as_ptr(), c_count(options.len()), options.as_ptr(), &mut raw)
        )?;
        Ok(Self(raw))
    }

    /// Loads PTX, a cubin or a fatbin.
    ///
    /// # Safety
    ///
    /// The image is well formed. The driver trusts the offsets inside it.
    pub unsafe fn load(ctx: &Context, image: &[u8]) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call!(ctx, rush_cuda_load(image.as_ptr().cast(), image.len(), &mut raw))?;
        Ok(Self(raw))
    }

    /// Queues the kernel `name`, as declared `extern "C"`, on the context's stream. The tensors may
    /// be used or dropped as soon as this returns.
    ///
    /// # Safety
    ///
    /// The arguments match the kernel's parameters in number and type. It stays inside the tensors,
    /// writes only to outputs, leaves valid elements there, and has no data race.
    pub unsafe fn launch(
        &self,
        ctx: &Context,
        name: &str,
        config: LaunchConfig,
        arguments: &[KernelArgument<'_>],
    ) -> Result<()> {
        let name = c_text(name, "name")?;
        let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]) = (config.grid, config.block);
        let options = sized!(rush_cuda_launch_options {
            // To C, a y or z of 0 means 1, and only an x of 0 is an empty grid.
            grid_x: if grid_y == 0 || grid_z == 0 { 0 } else { grid_x },
            grid_y,
            grid_z,
            block_x,
            block_y,
            block_z,
            shared_bytes: config.shared_bytes,
        });
        let (count, arguments) = (c_count(arguments.len()), arguments.as_ptr().cast());
        call!(ctx, rush_cuda_launch(self.0, name.as_ptr(), &options, count, arguments))
    }
}

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchConfig {
    /// The blocks along x, y and z. With none, nothing runs.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of a block.
    pub shared_bytes: usize,
}

impl LaunchConfig {
    /// With no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, shared_bytes: 0 }
    }

    /// Enough blocks of `block` threads, along x, to have at least `threads` in all.
    ///
    /// ```
    /// # use rushlight::*;
    /// assert_eq!(LaunchConfig::linear(1000, 256).grid, [4, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn linear(threads: usize, block: u32) -> Self {
        // A block of 0, or too many blocks, is left for the launch to refuse.
        let blocks = threads.div_ceil(block.max(1) as usize);
        Self::new([blocks.try_into().unwrap_or(u32::MAX), 1, 1], [block, 1, 1])
    }
}

/// One argument of [`CudaModule::launch`]. A tensor must be contiguous, and the kernel gets the
/// address of its first element.
#[derive(Debug)]
#[repr(transparent)]
pub struct KernelArgument<'a>(sys::rush_cuda_argument, PhantomData<&'a ()>);

impl<'a> KernelArgument<'a> {
    /// A tensor that the kernel only reads.
    pub fn input<T: Element>(tensor: &'a Tensor<T>) -> Self {
        Self::with(|argument| argument.input = tensor.handle())
    }

    /// A tensor that the kernel may write, and read.
    pub fn output<T: Element>(tensor: &'a mut TensorMut<'_, T>) -> Self {
        Self::with(|argument| argument.output = tensor.handle())
    }

    /// A number or a `#[repr(C)]` struct, which is copied at the launch.
    pub fn value<V: Copy>(value: &'a V) -> Self {
        Self::with(|argument| {
            argument.value = ptr::from_ref(value).cast();
            argument.value_bytes = size_of::<V>();
        })
    }

    fn with(set: impl FnOnce(&mut sys::rush_cuda_argument)) -> Self {
        let mut argument = sys::rush_cuda_argument::default();
        set(&mut argument);
        Self(argument, PhantomData)
    }
}
