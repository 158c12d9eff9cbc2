// node load.js SOURCE SEGMENTATION OUTPUT [...]: writes the label map that OHIF's loader makes, a byte a pixel.
import { readFileSync, writeFileSync } from "node:fs";
import { adaptersSEG } from "@cornerstonejs/adapters";
import { metaData } from "@cornerstonejs/core";
import dcmjs from "dcmjs";

const { DicomMessage, DicomMetaDictionary } = dcmjs.data;
const contents = (path) => new Uint8Array(readFileSync(path)).buffer;

// What the viewer knows of a photograph. It gives a picture with no plane this one.
function modulesOf(image) {
  const plane = { rowCosines: [1, 0, 0], columnCosines: [0, 1, 0], imagePositionPatient: [0, 0, 0] };
  const size = { rows: image.Rows, columns: image.Columns };
  return {
    instance: image,
    generalImageModule: { sopInstanceUID: image.SOPInstanceUID },
    generalSeriesModule: { seriesInstanceUID: image.SeriesInstanceUID },
    imagePixelModule: size,
    imagePlaneModule: { ...size, ...plane, rowPixelSpacing: 1, columnPixelSpacing: 1 },
  };
}

const paths = process.argv.slice(2);
while (paths.length) {
  const [source, segmentation, output] = paths.splice(0, 3);
  const modules = modulesOf(DicomMetaDictionary.naturalizeDataset(DicomMessage.readFile(contents(source)).dict));
  const imageId = `photo:${output}`;
  metaData.addProvider((type, id) => (id === imageId ? modules[type] : undefined));
  const loaded = await adaptersSEG.Cornerstone3D.Segmentation.createFromDICOMSegBuffer(
    [imageId],
    contents(segmentation),
    { metadataProvider: metaData },
  );
  writeFileSync(output, loaded.labelMapImages[0][0].getPixelData());
}
