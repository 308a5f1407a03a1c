//! `Resize` and `Upsample`: through `image.resize` where that is exact, and else through tables.

use super::filter::Filter;
use super::prelude::*;

const MAX_DENOMINATOR: i64 = 4096;
/// Any other scale becomes a fraction over this, which is exact for any f32 from 2^-13 up.
const SCALE_UNIT: i64 = 1 << 36;

pub const OPERATORS: &[Operator] = &[
    single("Resize", resize).takes(&[
        "antialias",
        "axes",
        "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|\
         align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize",
        "cubic_coeff_a",
        "exclude_outside",
        "extrapolation_value",
        "keep_aspect_ratio_policy=stretch|not_larger|not_smaller",
        "mode=nearest|linear|cubic",
        "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
    ]),
    single("Upsample", resize).takes(&["mode=nearest|linear", "scales"]),
];

/// One dimension's change of extent, and its scale as a fraction.
#[derive(Clone, Copy)]
struct Axis<'a> {
    position: usize,
    input: Dim<'a>,
    output: Dim<'a>,
    scale: [Dim<'a>; 2],
}

/// Output `o` samples the input at `(o * d + offset) / n`, as in `image.resize`.
#[derive(Clone, Copy)]
struct Line<'a> {
    n: Dim<'a>,
    d: Dim<'a>,
    offset: Dim<'a>,
}

struct Resize<'a, 'n> {
    node: &'n Node<'a>,
    filter: Filter,
    coordinates: &'a str,
}

fn resize<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, is_old) = (node.input(0)?, node.opset < 11);
    let given = |index| node.optional(index).filter(|input| input.count() != 0);
    let positions = x.axes_or_all(node.ints("axes"))?;
    let listed = node.floats("scales").map(|scales| node.graph.vector(F32, &scales)).transpose()?;
    let axes = match (listed.or(given(if is_old { 1 } else { 2 })), given(3)) {
        (Some(scales), None) => by_scales(x, &positions, scales)?,
        (None, Some(sizes)) => by_sizes(node, x, &positions, sizes)?,
        _ => bail!("it needs either scales or sizes"),
    };
    let default = if is_old { "asymmetric" } else { "half_pixel" };
    let resize = Resize {
        node,
        filter: Filter::named(
            node.string("mode").unwrap_or("nearest"),
            node.float_or("cubic_coeff_a", -0.75),
        ),
        coordinates: node.string("coordinate_transformation_mode").unwrap_or(default),
    };
    let region = given(1).filter(|_| resize.coordinates == "tf_crop_and_resize");
    resize.apply(x, &axes, region)
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn reduced([n, d]: [Dim<'_>; 2]) -> [Dim<'_>; 2] {
    match (n.known(), d.known()) {
        (Some(a @ 1..), Some(b @ 1..)) => [n / gcd(a, b), d / gcd(a, b)],
        _ if d != 0 && n % d == 0 => [n / d, 1.into()],
        _ => [n, d],
    }
}

/// The simplest fraction that rounds to `scale`, which is what its author meant: 1/3 or 7/10.
fn simple_fraction<'a>(scale: f32) -> Option<[Dim<'a>; 2]> {
    let numerator = |d: i64| (f64::from(scale) * d as f64).round();
    let d = (1..=MAX_DENOMINATOR).find(|&d| (numerator(d) / d as f64) as f32 == scale)?;
    Some([numerator(d) as i64, d].map(Dim::Known))
}

fn by_scales<'a>(x: Tensor<'a>, positions: &[usize], scales: Tensor<'a>) -> Result<Vec<Axis<'a>>> {
    let scales = scales.with_shape(&[(positions.len() as i64).into()])?.cast(F32)?;
    let numerators = scales.mul(SCALE_UNIT as f64)?.map(Kind::Round)?.dims()?;
    let is_bad = |n: &Dim| n.known().is_some_and(|n| !(1..SCALE_UNIT << 24).contains(&n));
    ensure!(!numerators.iter().any(is_bad), "its scales must be above 0 and below 2^24");
    let axis = |(index, (&position, n)): (i64, (&usize, Dim<'a>))| {
        let simple = n.known().and_then(|n| simple_fraction(n as f32 / SCALE_UNIT as f32));
        let scale @ [n, d] = simple.unwrap_or_else(|| reduced([n, SCALE_UNIT.into()]));
        let input = x.extent(position);
        // ONNX infers the extent from a product in f32, which is exact only for binary fractions.
        let is_binary = simple.is_some() && Dim::Known(SCALE_UNIT) % d == 0;
        let output = if is_binary {
            input * n / d
        } else {
            scales.at(0, index)?.mul(input)?.measure()?.max(0)
        };
        Ok(Axis { position, input, output, scale })
    };
    (0..).zip(positions.iter().zip(numerators)).map(axis).collect()
}

fn by_sizes<'a>(
    node: &Node<'a>,
    x: Tensor<'a>,
    positions: &[usize],
    sizes: Tensor<'a>,
) -> Result<Vec<Axis<'a>>> {
    let sizes = sizes.with_shape(&[(positions.len() as i64).into()])?.dims()?;
    let axis = |(&position, output): (&usize, Dim<'a>)| {
        let input = x.extent(position);
        Axis { position, input, output, scale: reduced([output, input]) }
    };
    let mut axes: Vec<_> = positions.iter().zip(sizes).map(axis).collect();
    let sign = match node.string("keep_aspect_ratio_policy") {
        Some("not_larger") => 1,
        Some("not_smaller") => -1,
        _ => return Ok(axes),
    };
    let extreme = axes.iter().map(|axis| axis.scale).reduce(|a, b| {
        let takes_b = ((b[0] * a[1] - a[0] * b[1]) * sign).is_negative();
        [0, 1].map(|part| a[part] + takes_b * (b[part] - a[part]))
    });
    for (axis, scale @ [n, d]) in axes.iter_mut().zip(extreme.into_iter().cycle()) {
        *axis = Axis { output: (axis.input * n * 2 + d) / (d * 2), scale, ..*axis };
    }
    Ok(axes)
}

impl<'a> Resize<'a, '_> {
    fn apply(
        &self,
        x: Tensor<'a>,
        all: &[Axis<'a>],
        region: Option<Tensor<'a>>,
    ) -> Result<Tensor<'a>> {
        let count = all.len() as i64;
        let region =
            region.map(|region| region.cast(F64)?.reshape(&known(&[2, count]))).transpose()?;
        let is_nearest = self.filter == Filter::Nearest;
        let is_exact = |axis: &Axis<'a>| {
            let is_plain = self.filter == Filter::Linear && !self.smooths(axis);
            (is_nearest || is_plain) && region.is_none() && axis.input != 0 && axis.output != 0
        };
        let mut y = match x.element() {
            element if is_nearest || element.is_float() && all.iter().all(is_exact) => x,
            element if element == F32 || element.scalar.width() <= 16 => x.cast(F32)?,
            _ => x.cast(F64)?,
        };
        let (mut exact, mut outside) = (Vec::new(), Vec::new());
        // An inner axis costs most, so its turn comes when the outer ones are shortest.
        let (growing, shrinking): (Vec<_>, Vec<_>) =
            all.iter().enumerate().partition(|(_, axis)| axis.scale[0].at_least(axis.scale[1]));
        for (index, axis) in shrinking.into_iter().chain(growing.into_iter().rev()) {
            let bounds = region.map(|region| region.at(1, index as i64)).transpose()?;
            let is_whole =
                bounds.is_none_or(|bounds| bounds.held() == Some(vec![0, 1f64.to_bits() as i64]));
            if axis.scale[0] == axis.scale[1] && is_whole {
                continue;
            }
            if is_exact(axis) {
                exact.push(*axis);
                continue;
            }
            let places = self.places(axis, bounds)?;
            if bounds.is_some() {
                let is_outside = places.lt(0.0)?.or(places.gt(axis.input - 1)?)?;
                outside.push(is_outside.along(axis.position, x.rank())?);
            }
            y = self.through_tables(y, axis, places)?;
        }
        exact.sort_by_key(|axis| axis.position);
        y = self.through_image(y, &exact)?;
        let fill = self.node.float_or("extrapolation_value", 0.0);
        y = outside.into_iter().try_fold(y, |y, is_outside| y.masked(is_outside, fill))?;
        if y.element().is_float() && !x.element().is_float() { y.map(Kind::Round)? } else { y }
            .cast(x.element())
    }

    /// Before opset 11 this was left open, and is what ONNX Runtime does.
    fn rounding(&self, axis: &Axis<'a>) -> &'a str {
        self.node.string("nearest_mode").unwrap_or(match self.node.opset {
            11.. => "round_prefer_floor",
            _ if axis.scale[1].at_least(axis.scale[0]) => "ceil",
            _ => "floor",
        })
    }

    /// Whether the filter may have to be widened.
    fn smooths(&self, axis: &Axis<'a>) -> bool {
        self.node.flag("antialias") && !axis.scale[0].at_least(axis.scale[1])
    }

    fn line(&self, axis: &Axis<'a>) -> Line<'a> {
        let ([n, d], input, output) = (axis.scale, axis.input, axis.output);
        let halves = |offset| Line { n: n * 2, d: d * 2, offset };
        match self.coordinates {
            "asymmetric" => Line { n, d, offset: 0.into() },
            "half_pixel" => halves(d - n),
            "half_pixel_symmetric" => halves(d - n + input * n - output * d),
            "pytorch_half_pixel" => halves((d - n) * (output - 1).min(1)),
            "tf_half_pixel_for_nn" => halves(d),
            _ => Line { n: (output - 1).max(1), d: (input - 1).max(1), offset: 0.into() },
        }
    }

    fn through_image(&self, x: Tensor<'a>, axes: &[Axis<'a>]) -> Result<Tensor<'a>> {
        let (taken, rest) = match axes {
            [] => return Ok(x),
            [.., a, b] if a.position + 1 == b.position => {
                (&axes[axes.len() - 2..], &axes[..axes.len() - 2])
            }
            [rest @ .., last] => (std::slice::from_ref(last), rest),
        };
        let (first, mut shape) = (taken[0].position, x.shape());
        let y = match (shape.len(), first, taken.len()) {
            (4, 2, 2) => {
                self.image_resize(x.permute(&[0, 2, 3, 1])?, taken)?.permute(&[0, 3, 1, 2])?
            }
            (_, _, count) => {
                let width = taken.get(1).map_or(1.into(), |axis| axis.input);
                let image = [
                    product(&shape[..first]),
                    shape[first],
                    width,
                    product(&shape[first + count..]),
                ];
                taken.iter().for_each(|axis| shape[axis.position] = axis.output);
                self.image_resize(x.reshape(&image)?, taken)?.reshape(&shape)?
            }
        };
        self.through_image(y, rest)
    }

    /// Resizes the height of an NHWC image, and its width if there is a second axis.
    fn image_resize(&self, image: Tensor<'a>, axes: &[Axis<'a>]) -> Result<Tensor<'a>> {
        let (mut scale, mut offsets, mut borders) =
            (known(&[1; 4]), known(&[0; 2]), known(&[0; 2]));
        let (is_nearest, mut shape) = (self.filter == Filter::Nearest, image.shape());
        for (index, axis) in axes.iter().enumerate() {
            let Line { n, d, offset } = self.line(axis);
            // `image.resize` rounds ties up.
            offsets[index] = match self.rounding(axis) {
                "round_prefer_floor" if is_nearest => offset - (n + 1) % 2,
                "floor" if is_nearest => offset - n / 2,
                "ceil" if is_nearest => offset + (n - 1) / 2,
                _ => offset,
            };
            borders[index] = (axis.output - 1) * d - (axis.input - 1) * n + offsets[index];
            (scale[2 * index], scale[2 * index + 1], shape[1 + index]) = (n, d, axis.output);
        }
        (image.op("image.resize").with_dims(&scale).with_dims(&offsets).with_dims(&borders))
            .parsed(
                "mode",
                if is_nearest { "#image<mode nearest>" } else { "#image<mode bilinear>" },
            )
            .result(image.element(), &shape)
    }

    /// Where in the input each output lies, as f64. `bounds` is the part of the input to cover.
    fn places(&self, axis: &Axis<'a>, bounds: Option<Tensor<'a>>) -> Result<Tensor<'a>> {
        let outputs = self.node.graph.arange(axis.output)?.cast(F64)?;
        let Some(bounds) = bounds else {
            let Line { n, d, offset } = self.line(axis);
            return outputs.mul(d)?.add(offset)?.div(n);
        };
        let (start, last) = (bounds.at(0, 0)?, axis.input - 1);
        // A single output lies in the middle.
        let is_single = (axis.output - 1).is_zero();
        let spread = outputs.add(is_single)?.mul(bounds.at(0, 1)?.sub(start)?)?.mul(last)?;
        spread.div(axis.output - 1 + is_single * 2)?.add(start.mul(last)?)
    }

    /// A weighted sum of neighbours along one axis.
    fn through_tables(
        &self,
        x: Tensor<'a>,
        axis: &Axis<'a>,
        places: Tensor<'a>,
    ) -> Result<Tensor<'a>> {
        let (graph, position) = (x.graph, axis.position);
        let clamped = |indices: Tensor<'a>| indices.clip(0.0, axis.input - 1)?.cast(I32);
        if axis.output == 0 {
            return x.narrow(position, 0, 0);
        }
        if self.filter == Filter::Nearest {
            let nearest = match self.rounding(axis) {
                "round_prefer_floor" => places.sub(0.5)?.map(Kind::Ceil),
                "round_prefer_ceil" => places.add(0.5)?.map(Kind::Floor),
                "floor" => places.map(Kind::Floor),
                _ => places.map(Kind::Ceil),
            };
            return x.take(clamped(nearest?)?, position);
        }
        // Against aliasing, the filter is stretched by `wide / narrow`.
        let [narrow, wide] = if self.smooths(axis) {
            [axis.scale[0], axis.scale[1].max(axis.scale[0])]
        } else {
            [1.into(); 2]
        };
        let reach = (wide * self.filter.reach() + narrow - 1) / narrow;
        let taps = graph.arange(reach * 2)?.sub(reach - 1)?.cast(F64)?.along(0, 2)?;
        let indices = places.map(Kind::Floor)?.add(taps)?;
        let mut weights = self.filter.weights(indices.sub(places)?.mul(narrow)?.div(wide)?)?;
        if self.node.flag("exclude_outside") {
            weights = indices.ge(0.0)?.and(indices.lt(axis.input)?)?.select(weights, 0.0)?;
        }
        if self.node.flag("exclude_outside") || self.smooths(axis) {
            let totals = weights.sum(&[0], true)?;
            weights = weights.div(totals.masked(totals.eq(0.0)?, 1.0)?)?;
        }
        let trailing: Vec<_> = (2..x.rank() + 1 - position).collect();
        let weights = weights.cast(x.element())?.unsqueeze(&trailing)?;
        x.take(clamped(indices)?, position)?.mul(weights)?.sum(&[position], false)
    }
}
