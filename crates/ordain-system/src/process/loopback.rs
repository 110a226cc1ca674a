//! Cuts the calling thread, and all that it starts, off from every network but loopback. Linux only.

use std::io;

use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketType};
use rustix::thread::UnshareFlags;

/// Enters a new network namespace and brings its loopback up. This takes root, or a user namespace of one's own.
pub fn isolate() -> io::Result<()> {
    unshare(UnshareFlags::NEWNET)?;
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(&socket, &request_to_bring_up_loopback(), SendFlags::empty())?;
    // The answer is a header of 16 bytes, then an error number, negated.
    let mut answer = [0; 20];
    net::recv(&socket, &mut answer, RecvFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        negated => Err(io::Error::from_raw_os_error(-negated)),
    }
}

/// Moves the calling thread into new namespaces.
#[expect(
    deprecated,
    reason = "its successor is unsafe only for the sake of `FILES`, which is never passed"
)]
pub fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    Ok(rustix::thread::unshare(namespaces)?)
}

/// An `nlmsghdr` and an `ifinfomsg`, as in rtnetlink(7).
fn request_to_bring_up_loopback() -> Vec<u8> {
    const LENGTH: u32 = 32;
    const RTM_NEWLINK: u16 = 16;
    const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
    const LOOPBACK_INDEX: u32 = 1;
    const IFF_UP: u32 = 1;
    let (sequence, port, family_and_type, changed_flags) = (0, 0, 0, IFF_UP);
    let mut request = LENGTH.to_ne_bytes().to_vec();
    request.extend(
        [RTM_NEWLINK, REQUEST_AND_ACKNOWLEDGE]
            .into_iter()
            .flat_map(u16::to_ne_bytes),
    );
    let rest = [
        sequence,
        port,
        family_and_type,
        LOOPBACK_INDEX,
        IFF_UP,
        changed_flags,
    ];
    request.extend(rest.into_iter().flat_map(u32::to_ne_bytes));
    request
}
