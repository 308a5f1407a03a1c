//! PNG and JPEG.

mod layout;
mod samples;

use std::io::{Cursor, Write};
use std::path::Path;

use ferrolect_runtime::{ElementType, Tensor, TensorType, TensorView};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits,
};

use self::layout::Layout;
use crate::error::Cause;

const JPEG_QUALITY: u8 = 92;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Png,
    Jpeg,
}

impl Format {
    pub(crate) fn from_contents(start: &[u8]) -> Option<Self> {
        image::guess_format(start).ok().and_then(Self::supported)
    }

    pub(crate) fn from_extension(path: &Path) -> Option<Self> {
        ImageFormat::from_path(path).ok().and_then(Self::supported)
    }

    fn supported(format: ImageFormat) -> Option<Self> {
        match format {
            ImageFormat::Png => Some(Self::Png),
            ImageFormat::Jpeg => Some(Self::Jpeg),
            _ => None,
        }
    }
}

pub(crate) fn decode(
    contents: &[u8],
    format: Format,
    expected: &TensorType,
) -> Result<Tensor, Cause> {
    let layout = Layout::of(expected)?;
    if format == Format::Jpeg && !jpeg_is_complete(contents) {
        return Err(Cause::Truncated);
    }
    let image = decode_upright(contents)?;
    let (height, width) = (image.height() as usize, image.width() as usize);
    let channels = layout.channels.unwrap_or(image.color().channel_count().into());
    let samples = match channels {
        1 => image.into_luma16().into_raw(),
        2 => image.into_luma_alpha16().into_raw(),
        3 => image.into_rgb16().into_raw(),
        _ => image.into_rgba16().into_raw(),
    };
    let samples = if layout.planar { transpose(&samples, channels) } else { samples };
    samples::to_tensor(&samples, expected.element_type, &layout.shape(height, width, channels))
}

pub(crate) fn encode(
    tensor: TensorView<'_>,
    format: Format,
    output: &mut dyn Write,
) -> Result<(), Cause> {
    let layout = Layout::of(&tensor.tensor_type())?;
    let (height, width, channels) =
        layout.size(tensor.shape()).ok_or_else(|| Cause::NotAnImage(tensor.tensor_type()))?;
    let samples = samples::from_tensor(tensor)?;
    let pixels = samples.len() / channels;
    let samples = if layout.planar { transpose(&samples, pixels) } else { samples };

    let (bytes, colors): (Vec<u8>, _) =
        if format == Format::Png && tensor.element_type() == ElementType::U16 {
            let colors = [ColorType::L16, ColorType::La16, ColorType::Rgb16, ColorType::Rgba16];
            (samples.into_iter().flat_map(u16::to_ne_bytes).collect(), colors)
        } else {
            let colors = [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8];
            (samples.into_iter().map(samples::to_byte).collect(), colors)
        };
    let color = colors[channels - 1];

    let written = match format {
        Format::Png => PngEncoder::new(output).write_image(&bytes, width, height, color.into()),
        Format::Jpeg if color.has_alpha() => return Err(Cause::AlphaInJpeg),
        Format::Jpeg => JpegEncoder::new_with_quality(output, JPEG_QUALITY).write_image(
            &bytes,
            width,
            height,
            color.into(),
        ),
    };
    Ok(written?)
}

fn decode_upright(contents: &[u8]) -> Result<DynamicImage, Cause> {
    let reader = ImageReader::new(Cursor::new(contents)).with_guessed_format()?;
    let mut decoder = reader.into_decoder()?;
    // A few damaged bytes can claim any size.
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// The decoder pads a truncated scan without complaint, so look for the marker that ends it.
fn jpeg_is_complete(contents: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // Skip the leading segments, where a thumbnail may have an end marker of its own.
    let mut rest = &contents[2..];
    while let [0xff, marker, high, low, ..] = *rest
        && !matches!(marker, START_OF_SCAN | 0xff)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.array_windows().any(|&pair| pair == END_OF_IMAGE)
}

fn transpose(matrix: &[u16], columns: usize) -> Vec<u16> {
    (0..columns).flat_map(|column| matrix.iter().skip(column).step_by(columns)).copied().collect()
}
