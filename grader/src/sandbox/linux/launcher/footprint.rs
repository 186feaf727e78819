//! Keeps the launcher's resident size small, since no program's peak can be reported as less.
//!
//! Nearly all of it would be parts of the grader that the launcher never uses: one page fault maps a whole folio of
//! the executable, which can be 2 MiB. A fault never reaches past its mapping, so the mappings are cut up.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;

const PIECE: usize = 32 << 10;

pub struct Footprint(Option<File>);

impl Footprint {
    /// Before the machine's /proc goes out of reach.
    pub fn new() -> Self {
        // SAFETY: the callback reads only what the loader hands it.
        unsafe { libc::dl_iterate_phdr(Some(put_tables_in_a_file), std::ptr::null_mut()) };
        Self(File::options().write(true).open("/proc/self/clear_refs").ok())
    }

    /// Lets go of the code that the set-up used, and has the kernel forget the peak so far.
    pub fn shrink(self) {
        // SAFETY: as above.
        unsafe { libc::dl_iterate_phdr(Some(cut_up), std::ptr::null_mut()) };
        let _ = self.0.map(|mut peak| peak.write_all(b"5"));
    }
}

/// The tables that the loader relocated are private memory. As a file's pages, they count only once they are read.
unsafe extern "C" fn put_tables_in_a_file(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
    // SAFETY: the tables are read-only by now, and the new mapping has the same bytes.
    unsafe {
        for (start, length) in pages(&*object, |segment| segment.p_type == libc::PT_GNU_RELRO) {
            if let Ok(mut copy) = super::super::memory_file()
                && copy.write_all(std::slice::from_raw_parts(start as *const u8, length)).is_ok()
                && libc::mmap(
                    start as _,
                    length,
                    libc::PROT_READ,
                    libc::MAP_PRIVATE | libc::MAP_FIXED,
                    copy.as_raw_fd(),
                    0,
                ) != libc::MAP_FAILED
            {
                separate(start, length);
            }
        }
    }
    // The executable comes first, and the libraries' tables are small.
    1
}

unsafe extern "C" fn cut_up(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
    // SAFETY: read-only segments hold nothing that their file does not.
    unsafe {
        for (start, length) in
            pages(&*object, |segment| segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0)
        {
            separate(start, length);
        }
    }
    0
}

/// The start and length of the whole pages of each such segment.
fn pages(object: &libc::dl_phdr_info, wanted: fn(&libc::Elf64_Phdr) -> bool) -> impl Iterator<Item = (usize, usize)> {
    // SAFETY: the loader's list lives as long as the object does, and `sysconf` takes no pointer.
    let (segments, page) = unsafe {
        (
            std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()),
            libc::sysconf(libc::_SC_PAGESIZE) as usize,
        )
    };
    segments.iter().filter(move |segment| wanted(segment)).map(move |segment| {
        let address = (object.dlpi_addr + segment.p_vaddr) as usize;
        let start = address.next_multiple_of(page);
        (start, ((address + segment.p_memsz as usize) / page * page).saturating_sub(start))
    })
}

/// # Safety
/// The pages must be a file's, unchanged, since they are dropped.
unsafe fn separate(start: usize, length: usize) {
    unsafe {
        // Neighbours with different advice stay apart.
        for offset in (0..length).step_by(2 * PIECE) {
            libc::madvise((start + offset) as _, PIECE.min(length - offset), libc::MADV_RANDOM);
        }
        libc::madvise(start as _, length, libc::MADV_DONTNEED);
    }
}
