//! Reads another process's environment from its memory, since Windows has no call that returns it.

#![expect(
    unsafe_code,
    reason = "the standard library cannot look at another process"
)]

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_READ,
};

use super::{Ancestor, parse_environment};

// Offsets on 64-bit Windows, of `PEB.ProcessParameters` and of `RTL_USER_PROCESS_PARAMETERS.Environment`.
const PARAMETERS_OFFSET: usize = 0x20;
const ENVIRONMENT_OFFSET: usize = 0x80;

/// A read fails whole if it touches a page that is not mapped, so memory is read by the page.
const PAGE_BYTES: usize = 4096;
const MAX_ENVIRONMENT_BYTES: usize = 4 << 20;

/// `PROCESS_BASIC_INFORMATION`, with addresses as numbers since they belong to another process.
#[derive(Default)]
#[repr(C)]
struct BasicInformation {
    exit_status: i32,
    environment_block_address: usize,
    affinity_mask: usize,
    base_priority: i32,
    id: usize,
    parent_id: usize,
}

pub fn parent(process: u32) -> Option<u32> {
    let child = Process::open(process, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let parent_id = child.basic_information()?.parent_id.try_into().ok()?;
    let parent = Process::open(parent_id, PROCESS_QUERY_LIMITED_INFORMATION)?;
    // A child keeps the id of a parent that has ended, and a later process may have that id now.
    (parent.start_time()? <= child.start_time()?).then_some(parent_id)
}

pub fn describe(process: u32) -> Ancestor {
    let block = Process::open(process, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ)
        .and_then(|process| process.environment());
    Ancestor {
        env: parse_environment(&block.unwrap_or_default()),
        program_name: None,
    }
}

struct Process(OwnedHandle);

impl Process {
    fn open(id: u32, access: u32) -> Option<Self> {
        // SAFETY: the result is null or a handle that nothing else owns.
        let handle = unsafe { HandleOrNull::from_raw_handle(OpenProcess(access, 0, id)) };
        handle.try_into().ok().map(Self)
    }

    fn basic_information(&self) -> Option<BasicInformation> {
        let mut information = BasicInformation::default();
        let size = size_of::<BasicInformation>().try_into().ok()?;
        // SAFETY: the handle is open, and `information` has `size` bytes that may hold any value.
        let status = unsafe {
            NtQueryInformationProcess(
                self.0.as_raw_handle(),
                ProcessBasicInformation,
                (&raw mut information).cast(),
                size,
                ptr::null_mut(),
            )
        };
        (status == 0).then_some(information)
    }

    fn start_time(&self) -> Option<u64> {
        let [mut start, mut exit, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: the handle is open, and each pointer leads to a `FILETIME`.
        let succeeded = unsafe {
            GetProcessTimes(
                self.0.as_raw_handle(),
                &raw mut start,
                &raw mut exit,
                &raw mut kernel,
                &raw mut user,
            )
        };
        let time = u64::from(start.dwHighDateTime) << 32 | u64::from(start.dwLowDateTime);
        (succeeded != 0).then_some(time)
    }

    /// The entries, up to the empty one that ends them.
    fn environment(&self) -> Option<String> {
        let block = self.basic_information()?.environment_block_address;
        let parameters = self.read_address(block.checked_add(PARAMETERS_OFFSET)?)?;
        let mut address = self.read_address(parameters.checked_add(ENVIRONMENT_OFFSET)?)?;
        let mut units = Vec::new();
        for _ in 0..MAX_ENVIRONMENT_BYTES / PAGE_BYTES {
            let page = self.read(address, PAGE_BYTES - address % PAGE_BYTES)?;
            for &pair in page.as_chunks().0 {
                let unit = u16::from_ne_bytes(pair);
                if unit == 0 && units.last().is_none_or(|&last| last == 0) {
                    return Some(String::from_utf16_lossy(&units));
                }
                units.push(unit);
            }
            address += page.len();
        }
        Some(String::from_utf16_lossy(&units))
    }

    fn read_address(&self, address: usize) -> Option<usize> {
        let bytes = self.read(address, size_of::<usize>())?;
        Some(usize::from_ne_bytes(bytes.try_into().ok()?))
    }

    fn read(&self, address: usize, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        // SAFETY: the handle is open, `bytes` has `length` bytes, and the system checks the address.
        let succeeded = unsafe {
            ReadProcessMemory(
                self.0.as_raw_handle(),
                ptr::without_provenance(address),
                bytes.as_mut_ptr().cast(),
                length,
                ptr::null_mut(),
            )
        };
        (succeeded != 0).then_some(bytes)
    }
}
