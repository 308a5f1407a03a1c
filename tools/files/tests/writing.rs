//! Writing tensors, and what a failure leaves behind.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ferrolect_files::{Error, Outputs, read};
use ferrolect_runtime::ElementType::{F32, U8};
use ferrolect_runtime::{Tensor, TensorType};
use tempfile::tempdir;

fn write(path: &Path, tensor: &Tensor) -> Result<(), Error> {
    let mut outputs = Outputs::default();
    outputs.stage_tensor(path, tensor.view())?;
    outputs.commit()
}

#[test]
fn arrays_match_what_numpy_writes() {
    /// The header without its optional spaces and commas, and the data.
    fn parts(path: &Path) -> (String, Vec<u8>) {
        let contents = fs::read(path).unwrap();
        let (header, data) = contents[10..].split_at(contents[8].into());
        (String::from_utf8_lossy(header).replace([' ', ','], ""), data.to_vec())
    }

    let folder = tempdir().unwrap();
    for name in ["f32.npy", "scalar.npy", "empty.npy", "f16.npy", "bf16.npy"] {
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name);
        let copy = folder.path().join(name);
        write(&copy, &read(&original, &TensorType::with_shape(F32, &[])).unwrap()).unwrap();
        assert_eq!(parts(&copy), parts(&original));
    }
}

#[test]
fn planar_floats_are_interleaved_rounded_and_clamped() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.PNG");
    let planes = [[-4.0, 0.5, 1.5, 300.0, f32::NAN], [7.0; 5], [9.6; 5]].concat();
    write(&path, &Tensor::from_slice(&[1, 3, 1, 5], &planes).unwrap()).unwrap();

    let image = image::open(&path).unwrap();
    assert_eq!((image.width(), image.height()), (5, 1));
    assert_eq!(image.as_bytes(), [0, 7, 10, 0, 7, 10, 2, 7, 10, 255, 7, 10, 0, 7, 10]);
}

#[test]
fn sixteen_bits_are_kept_in_png_and_scaled_in_jpeg() {
    let folder = tempdir().unwrap();
    let (png, jpeg) = (folder.path().join("out.png"), folder.path().join("out.jpg"));
    let tensor = Tensor::from_slice(&[2, 3], &[0x8081u16; 6]).unwrap();
    write(&png, &tensor).unwrap();
    write(&jpeg, &tensor).unwrap();
    assert_eq!(image::open(png).unwrap().as_luma16().unwrap().as_raw(), &[0x8081; 6]);
    assert_eq!(image::open(jpeg).unwrap().as_bytes(), [0x80; 6]);
}

#[test]
fn a_failure_changes_nothing() {
    let folder = tempdir().unwrap();
    let kept = folder.path().join("kept");
    fs::write(&kept, "old").unwrap();
    fs::create_dir(folder.path().join("folder")).unwrap();

    for (name, shape, cause) in [
        ("missing/out.npy", [1, 1, 1, 1], "No such file"),
        ("folder", [1, 1, 1, 1], "Is a directory"),
        ("batch.png", [2, 8, 8, 3], "tensor<2x8x8x3xui8> is not an image"),
        ("empty.png", [1, 0, 8, 3], "tensor<1x0x8x3xui8> is not an image"),
        ("alpha.jpg", [1, 8, 8, 4], "JPEG has no alpha channel"),
    ] {
        let (path, tensor) = (folder.path().join(name), Tensor::zeros(U8, &shape).unwrap());
        let mut outputs = Outputs::default();
        outputs.stage_bytes(&kept, b"new").unwrap();
        let error = outputs.stage_tensor(&path, tensor.view()).and_then(|()| outputs.commit());
        let message = error.unwrap_err().to_string();
        let expected = format!("cannot write '{}': {cause}", path.display());
        assert!(message.starts_with(&expected), "{message}");
        assert_eq!(fs::read(&kept).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn permissions_are_those_of_an_ordinary_write() {
    let folder = tempdir().unwrap();
    let [plain, new, private] = ["plain", "new", "private"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    fs::write(&private, "").unwrap();
    fs::set_permissions(&private, Permissions::from_mode(0o600)).unwrap();

    let tensor = Tensor::zeros(U8, &[1]).unwrap();
    write(&new, &tensor).unwrap();
    write(&private, &tensor).unwrap();
    assert_eq!((mode(&new), mode(&private)), (mode(&plain), 0o600));
}

#[test]
fn a_pipe_is_written_through() {
    let (mut reader, writer) = io::pipe().unwrap();
    let mut outputs = Outputs::default();
    outputs.stage_bytes(format!("/dev/fd/{}", writer.as_raw_fd()).as_ref(), b"piped").unwrap();
    outputs.commit().unwrap();
    drop(writer);

    let mut received = String::new();
    reader.read_to_string(&mut received).unwrap();
    assert_eq!(received, "piped");
}
