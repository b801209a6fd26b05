import { InputError, messageOf } from '../errors.js';

const CAUSES: Record<string, string> = {
  EACCES: 'permission is denied. Change the permissions or the path',
  EDQUOT: 'the disk quota is used up. Free some space or use another disk',
  EFBIG: 'the file would pass the size that is allowed. Raise that limit or use another disk',
  EISDIR: 'it is a folder. Give the path of a file',
  ENOENT: 'there is no such file or folder. Check the path',
  ENOSPC: 'the disk is full. Free some space or use another disk',
  ENOTDIR: 'part of the path is a file, not a folder. Check the path',
  EROFS: 'the disk is read-only. Use another disk',
};

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? '';
}

/** Why the file system refused, and what to do about it. */
export function causeOf(error: unknown): string {
  return CAUSES[codeOf(error)] ?? messageOf(error);
}

export function unreadable(path: string, error: unknown): InputError {
  return new InputError(`Cannot read ${path}: ${causeOf(error)}.`, { cause: error });
}
