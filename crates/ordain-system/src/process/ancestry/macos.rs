//! Asks the kernel of macOS.

#![expect(
    unsafe_code,
    reason = "the standard library cannot look at another process"
)]

use std::{mem, ptr};

use super::{Ancestor, parse_process_arguments};

/// `kern.argmax`: the most that a process's arguments and environment take. A larger buffer is refused.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

pub fn parent(process: u32) -> Option<u32> {
    let id = process.try_into().ok()?;
    let size = size_of::<libc::proc_bsdshortinfo>().try_into().ok()?;
    // SAFETY: the structure holds only integers, and `size` is its size.
    let (written, info) = unsafe {
        let mut info: libc::proc_bsdshortinfo = mem::zeroed();
        let buffer = (&raw mut info).cast();
        let written = libc::proc_pidinfo(id, libc::PROC_PIDT_SHORTBSDINFO, 0, buffer, size);
        (written, info)
    };
    // The kernel, which is process 0, is its own parent.
    (written == size && info.pbsi_ppid != 0).then_some(info.pbsi_ppid)
}

pub fn describe(process: u32) -> Ancestor {
    process_arguments(process)
        .and_then(|block| parse_process_arguments(&block))
        .unwrap_or_default()
}

fn process_arguments(process: u32) -> Option<Vec<u8>> {
    let mut name = [
        libc::CTL_KERN,
        libc::KERN_PROCARGS2,
        process.try_into().ok()?,
    ];
    let mut block = vec![0_u8; MAX_ARGUMENT_BYTES];
    let mut size = block.len();
    // SAFETY: `name` has three parts, `block` has `size` bytes, and no new value is given.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            block.as_mut_ptr().cast(),
            &raw mut size,
            ptr::null_mut(),
            0,
        )
    };
    block.truncate(size);
    (status == 0).then_some(block)
}
