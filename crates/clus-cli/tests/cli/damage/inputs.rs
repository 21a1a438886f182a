//! Spoilt tables, arrays, edge lists, queries and names.

use clus::Generator;

use super::mutation::{pick, spoil_bytes};
use super::{Case, fuzz};
use crate::SIZES;
use crate::formats::{ARRAY, EXCEL, PARQUET};

/// What means something to one of the parsers, with a bar between two.
const TOKENS: &[u8] = b",|;|\t| |\"|\"\"|'|\n|\r|\r\n|\n\n|.|..|=|-|+|e|0|9|NA|nan|inf|1e308|-1e308|1e-320|1e999|1.234,5|\
    99999999999999999999|4294967296|\xc3\xa9|\xc2\xa0|\xe2\x88\x92|\xef\xbb\xbf|\xff\xfe|\xff\xff\xff\x7f|\xff|\0|\0\0\0\0|\
    sep=|#|(|)|[|{|U0|S9|>f4|b1|True|()|(0,)|cluster|weight";

fn spoilt(bytes: impl Into<Vec<u8>>, random: &mut Generator) -> Vec<u8> {
    let (mut bytes, tokens): (_, Vec<_>) =
        (bytes.into(), TOKENS.split(|&byte| byte == b'|').chain([&b"|"[..]]).collect());
    spoil_bytes(&mut bytes, &tokens, random);
    bytes
}

#[test]
fn text_tables() {
    let tables = [
        SIZES,
        "Sales\r\n\r\nname;price;n\r\n\"A;\"\"b\";1.234,5;2\r\n\"two\nlines\";7,25;NA\r\nC; 1 000,5 ;4\r\n",
        "1 2.5  3\n4   5e1 6\n-7 8 .9\n",
        "\ta\tb\na\t0\t1.5\nb\t1.5\t0\n",
    ];
    let commands = [
        "kmeans -k 2",
        "kmeans -k 1 --scale --json --plot figure.svg",
        "fastclus -k 2 --impute -o out.parquet",
        "gmm -k 2 -o out.npy",
        "hier -k 1 --metric gower --newick tree",
        "hdbscan --min-cluster-size 2 --metric precomputed",
        "optics --min-samples 2 --decimal comma --skip 1",
        "clique --no-header --separator space",
        "dist --metric levenshtein --columns 1 --encoding utf-16le",
    ];
    fuzz(300, |random| {
        Case::new(&format!("{} data", pick(&commands, random)), spoilt(*pick(&tables, random), random)).fault()
    });
}

#[test]
fn binary_tables() {
    fuzz(200, |random| {
        let command = pick(&["kmeans data -k 2", "kmeans data -k 2 -o out.parquet"], random);
        Case::new(command, spoilt(*pick(&[ARRAY, ARRAY, PARQUET, EXCEL], random), random)).fault()
    });
}

#[test]
fn array_headers() {
    let types = ["<f8", ">f4", "<f2", "|b1", "|b0", "<i8", "|u1", "<U2", "<U0", "|S3", "|S0", "<U4611686018427387904"];
    let shapes = ["3,2", "6,", "", "0,2", "1,1,1", "-1,2", "4294967296,4294967296", "1,18446744073709551615"];
    fuzz(150, |random| {
        let (kind, order, shape) = (pick(&types, random), pick(&["True", "False"], random), pick(&shapes, random));
        let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
        let header = pick(&[spoilt(&*header, random), header.into()], random).clone();
        let array = [
            b"\x93NUMPY\x02\0",
            &(header.len() as u32).to_le_bytes()[..],
            &header,
            &[*pick(&[0, 1, 0xff], random); 48],
        ];
        Case::new("kmeans data -k 1", array.concat()).fault()
    });
}

#[test]
fn edge_lists() {
    let lists = ["from,to,weight\na,b,1\nb,c,2.5\nc,a,1\nd,e,3\ne,e,1\nf,,\n", "1 2\n2 3\n3 1\n4 5\n"];
    let commands = ["whispers --agreement --plot figure.svg", "whispers --weighting log --json", "spectral -k 2"];
    fuzz(150, |random| {
        Case::new(&format!("{} data --edges", pick(&commands, random)), spoilt(*pick(&lists, random), random)).fault()
    });
}

#[test]
fn queries_and_names() {
    let options = [
        ("sting --columns w --where", "h=1.5..1060"),
        ("sting --columns w --estimate --share 0.5 --where", "h=..3"),
        ("sting --scale --region", "w=-1..2e1"),
        ("dist --metric", "sqeuclidean"),
        ("dist --columns", "w,3"),
        ("dist --to", "1,5"),
    ];
    fuzz(150, |random| {
        let &(command, value) = pick(&options, random);
        let mut case = Case::new(&command.replacen(' ', " data ", 1), SIZES);
        case.arguments.push(String::from_utf8_lossy(&spoilt(value, random)).replace('\0', ""));
        case.fault()
    });
}
