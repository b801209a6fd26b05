import { InputError } from '../errors.js';

/** A kind of saved file, and the newest version of it. */
export interface Format {
  readonly name: string;
  readonly version: number;
}

/** The metadata by which a safetensors file says what it is. */
export function formatMetadata({ name, version }: Format): Record<string, string> {
  return { format: name, format_version: String(version) };
}

export function checkFormat(path: string, format: Format, metadata: Record<string, string>): void {
  if (metadata.format !== format.name) throw new InputError(`${path} is not a ${format.name} file.`);
  checkVersion(path, format, Number(metadata.format_version));
}

export function checkVersion(path: string, format: Format, version: number): void {
  if (version > format.version)
    throw new InputError(
      `${path} has format version ${version}, and this Coppice reads up to ${format.version}. Upgrade Coppice.`,
    );
}
