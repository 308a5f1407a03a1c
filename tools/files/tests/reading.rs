//! Reading files that NumPy and Pillow wrote; see `data/generate.py`.

use std::fs;
use std::path::{Path, PathBuf};

use ferrolect_files::read;
use ferrolect_runtime::ElementType::{self, F32, I1, I32, U8, U16};
use ferrolect_runtime::Extent::{self, Dynamic, Static};
use ferrolect_runtime::{Element, Tensor, TensorType};
use half::{bf16, f16};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn read_as(path: &Path, element_type: ElementType, extents: &[Extent]) -> Result<Tensor, String> {
    read(path, &TensorType { element_type, extents: extents.to_vec() }).map_err(|error| {
        let prefix = format!("cannot read '{}': ", path.display());
        error.to_string().strip_prefix(&prefix).expect("the file is named").to_owned()
    })
}

fn read_contents(contents: &[u8]) -> Result<Tensor, String> {
    let file = tempfile::Builder::new().suffix(" à.npy").tempfile().unwrap();
    fs::write(&file, contents).unwrap();
    read_as(file.path(), U8, &[Dynamic; 3])
}

#[track_caller]
fn check<T>(name: &str, extents: &[Extent], shape: &[usize], values: &[T])
where
    T: Element + PartialEq + std::fmt::Debug,
{
    let tensor = read_as(&data(name), T::TYPE, extents).unwrap();
    assert_eq!((tensor.shape(), tensor.as_slice()), (shape, Some(values)));
}

#[test]
fn arrays_are_read_as_stored() {
    let counting: Vec<i16> = (0..24).collect();
    check("fortran-big-endian.npy", &[], &[2, 3, 4], &counting);
    check("f32.npy", &[], &[2, 3, 4], &counting.into_iter().map(f32::from).collect::<Vec<_>>());
    check("scalar.npy", &[], &[], &[2.5f64]);
    check::<u64>("empty.npy", &[], &[3, 0], &[]);
    check("f16.npy", &[], &[2], &[0x3c00, 0xc000].map(f16::from_bits));
    check("bf16.npy", &[], &[2], &[0x3f80, 0xc000].map(bf16::from_bits));

    let flags = read_as(&data("bool.npy"), F32, &[]).unwrap();
    assert_eq!((flags.element_type(), flags.bytes()), (I1, [0, 1, 1].as_slice()));
}

#[test]
fn images_take_the_expected_layout() {
    let interleaved: Vec<u8> = (0..18).collect();
    check("rgb.png", &[Dynamic; 3], &[2, 3, 3], &interleaved);
    check("rgb.png", &[Dynamic; 4], &[1, 2, 3, 3], &interleaved);

    let planar = [0, 3, 6, 9, 12, 15, 1, 4, 7, 10, 13, 16, 2, 5, 8, 11, 14, 17u8].map(f32::from);
    check("rgb.png", &[Static(1), Static(3), Dynamic, Dynamic], &[1, 3, 2, 3], &planar);
}

#[test]
fn images_take_the_expected_channels_and_depth() {
    let channels = |count| [Dynamic, Dynamic, Static(count)];
    check::<u8>("grey.png", &[Dynamic; 2], &[1, 2], &[10, 200]);
    check::<u8>("grey.png", &channels(3), &[1, 2, 3], &[10, 10, 10, 200, 200, 200]);
    check::<u8>("palette.png", &[Dynamic; 3], &[1, 2, 4], &[40, 50, 60, 255, 1, 2, 3, 0]);
    check::<u8>("palette.png", &channels(3), &[1, 2, 3], &[40, 50, 60, 1, 2, 3]);
    check::<u16>("grey16.png", &[Dynamic; 2], &[1, 4], &[0, 25828, 25829, 65535]);
    check::<u8>("grey16.png", &[Dynamic; 2], &[1, 4], &[0, 100, 101, 255]);
}

#[test]
fn exif_orientation_is_applied() {
    check::<u8>("rotated.jpg", &[Dynamic; 2], &[16, 8], &[[0; 64], [255; 64]].concat());
}

#[test]
fn unsuitable_files_give_the_cause() {
    let error = |name, element, extents: &[_]| read_as(&data(name), element, extents).unwrap_err();
    assert!(error("missing.npy", F32, &[]).starts_with("No such file"));
    assert!(error("complex.npy", F32, &[]).starts_with("its dtype '<c8' is not"));
    assert!(error("rgb.png", U16, &[Static(768)]).starts_with("tensor<768xui16> is not an image"));
    assert_eq!(error("records.npy", F32, &[]), "it is not a plain array of numbers");
    assert_eq!(error("generate.py", F32, &[]), "it is not a .npy, PNG or JPEG file");
    assert_eq!(error("rgb.png", I32, &[Dynamic; 3]), "pixels must be ui8, ui16 or floats, not i32");
    assert_eq!(read_contents(b"").unwrap_err(), "the file is empty");
}

#[test]
fn a_header_cannot_claim_more_than_the_file_holds() {
    let error = |shape: &str| {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n");
        let length = (header.len() as u16).to_le_bytes();
        let parts = [b"\x93NUMPY\x01\x00".as_slice(), &length, header.as_bytes(), &[0; 8]];
        read_contents(&parts.concat()).unwrap_err()
    };
    assert_eq!(
        error("(1000000, 1000000)"),
        "it is truncated: 8 bytes of data are too few for tensor<1000000x1000000xf32>"
    );
    assert!(error("(-1,)").starts_with("its .npy header is malformed"));
    assert_eq!(error(&"(".repeat(60_000)), "it is not a plain array of numbers");
    let long_header = b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}";
    assert_eq!(read_contents(long_header).unwrap_err(), "the file is truncated");
}

#[test]
fn every_truncation_that_loses_data_is_refused() {
    // A PNG ends with checksums and an empty chunk, which hold no pixels.
    for (name, trailer) in [("f32.npy", 0), ("rotated.jpg", 0), ("rgb.png", 21)] {
        let contents = fs::read(data(name)).unwrap();
        assert!(read_contents(&contents).is_ok());
        for length in 0..contents.len() - trailer {
            assert!(read_contents(&contents[..length]).is_err(), "{length} bytes of {name}");
        }
    }
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    for name in ["fortran-big-endian.npy", "empty.npy", "rotated.jpg", "palette.png"] {
        let contents = fs::read(data(name)).unwrap();
        let mut refused = 0;
        for place in 0..contents.len() {
            for byte in [0, b'9', b'(', 0xff] {
                let mut damaged = contents.clone();
                damaged[place] = byte;
                refused += usize::from(read_contents(&damaged).is_err());
            }
        }
        assert!(refused > 0, "{name}");
    }
}
