"""Small copies of the published layouts, quirks included, filled with drawn faces."""

import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from fer.datasets.manifest import read_dataset
from fer.datasets.recognise import recognise
from fer.demo.draw import Pose, draw_face
from fer.demo.person import Person

CK_CODES = ["neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise"]
LFS_STUB = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 265922\n"
SIZE = (160, 120)


def read(path, format=None, **options):
    return read_dataset(recognise(path, format, **options))


def rows(manifest, *columns):
    """{clip: its values}, with None for an empty cell."""
    table = manifest.clips.set_index("clip")[list(columns)].astype(object)
    return {clip: tuple(values) for clip, *values in table.where(table.notna(), None).itertuples()}


def notes(manifest):
    return "\n".join(manifest.facts.notes)


def face(who="someone", expression="neutral", strength=1.0, size=SIZE, **pose):
    person = Person.random(np.random.default_rng(zlib.crc32(who.encode())))
    return draw_face(person, expression, strength, size_px=size, pose=Pose(**pose))


def crop(who="someone", expression="neutral", side=48):
    return face(who, expression, size=(side, side), scale=2.0, y=0.38)


def text(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def still(path, rgb=None, mode="RGB"):
    Image.fromarray(face() if rgb is None else rgb).convert(mode).save(text(path))
    return path


def video(path, rgb=None, pixel_aspect=1, length=3):
    rgb = np.ascontiguousarray(face() if rgb is None else rgb)
    with av.open(str(text(path)), "w") as container:
        stream = container.add_stream("flv" if path.suffix == ".flv" else "mpeg4", 25)
        stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        for _ in range(length):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode(None))
    return path


def frames(folder, names, rgb=None):
    for name in names:
        still(folder / name, rgb)
    return folder


def build_ckplus(root, people=2, frames=9):
    """Per person, an onset sequence of each of the seven emotions; then two unlabelled ones."""
    images = root / "extended-cohn-kanade-images/cohn-kanade-images"
    labels = root / "Emotion_labels/Emotion"
    subjects = [f"S{5 + 6 * number:03d}" for number in range(people)]
    sequences = [(subject, code, code) for subject in subjects for code in range(1, 8)]
    for subject, sequence, code in [*sequences, (subjects[0], 8, 0), (subjects[0], 9, 0)]:
        folder = f"{subject}/{sequence:03d}"
        for number, strength in enumerate(np.linspace(0, 1, frames), 1):
            stem = f"{folder}/{subject}_{sequence:03d}_{number:08d}"
            rgb = face(subject, CK_CODES[code], strength, (320, 245), x=0.48 + sequence / 200)
            still(images / f"{stem}.png", rgb, "L" if subjects.index(subject) % 2 else "RGB")
        text(images / folder / ".DS_Store")
        text(root / f"Landmarks/{stem}_landmarks.txt", "1 2\n")
        if code:
            text(labels / f"{stem}_emotion.txt", f"   {code:.7e}\n")
    (labels / subjects[0] / "008").mkdir()  # sequence 009 has no folder at all
    text(images / subjects[0] / ".DS_Store")
    return root


def build_ck48(root):
    for nesting in ("CK+48", "ck/CK+48"):
        still(root / nesting / "happy/S010_006_00000015.png", crop("S010", "happiness"), "L")
        still(root / nesting / "contempt/S138_008_00000009.png", crop("S138", "contempt"), "L")
    return root


def build_mmi(root):
    sessions = root / "mmi-facial-expression-database_download_2019-05-13_03_06_41/Sessions"
    two_views = np.hstack([face("S001", yaw_deg=60), face("S001", "happiness")])
    for session, name, code, view, rgb in [
        (2, "S001-002", "4", 2, two_views),
        (224, "S002-106", "9", 0, None),
        (300, "S021-001", "1", 1, None),
        (400, "S028-001", None, 0, None),
        (1841, "S035-004", "6", 0, np.rot90(face("S035", "surprise"))),
    ]:
        folder = sessions / str(session)
        video(folder / f"{name}.avi", rgb)
        tag = f'<Metatag Name="Emotion" Value="{code}"/>' if code else ""
        text(folder / f"{name}.xml", f'<Clip><Metatag Name="Other" Value="2"/>{tag}</Clip>')
        text(folder / f"{name}-oao_aucs.xml", '<Clip><ActionUnit Number="12"/></Clip>')
        text(folder / "session.xml", f'<session><track view="{view}"/></session>')
    still(sessions / "2000/S040-001.jpg")
    return root


def build_gemep_fera(root):
    for name in ("train_001", "train_002"):
        video(root / "training" / name / f"{name}.avi")
    return root


def build_afew(root):
    for name in ("Train_AFEW/Disgust/005153760", "Val_AFEW/Surprise/005153760", "Test/000001000"):
        video(root / f"{name}.avi", face(name)[:, ::2], pixel_aspect=2)
    still(root / "Train_AFEW/AlignedFaces_LBPTOP_Points/Faces/005153760/I_1001.jpg")
    return root


def build_oulu_casia(root):
    for condition in (
        "OriginalImg/NI/Dark",
        "OriginalImg/VL/Strong",
        "PreProcessImg/VL_Acropped/Strong",
    ):
        for clip in ("P001/Anger", "P012/Happiness"):
            frames(root / condition / clip, ["000.jpeg", "002.jpeg"])
            text(root / condition / clip / "Thumbs.db")
    return root


def build_bu3dfe(root):
    for stem in ("F0001_AN01WH", "F0001_NE00WH", "M0001_HA04AE"):
        frames(root / stem[:5], [f"{stem}_F2D.bmp", f"{stem}_F3D.bmp"])
        text(root / stem[:5] / f"{stem}_F3D.wrl")
    return root


def build_ravdess(root, actors=(1, 2)):
    for actor in actors:
        folder = root / f"Video_Speech_Actor_{actor:02d}/Actor_{actor:02d}"
        for recording in ("01-01-01-01-01", "01-06-02-02-01"):
            for modality in ("01", "02"):
                video(folder / f"{modality}-{recording}-{actor:02d}.mp4")
    text(root / "Audio/Actor_01/03-01-01-01-01-01-01.wav")
    return root


def build_crema_d(root):
    for name in (
        "1001_IEO_HAP_LO",
        "1001_IEO_ANG_HI",
        "1019_DFA_NEU_XX",
        "1040_ITH_SAD_X",
        "1076_MTI_SAD_XX",
    ):
        video(root / f"VideoFlash/{name}.flv")
    text(root / "VideoFlash/1002_DFA_FEA_XX.flv", LFS_STUB)
    text(root / "AudioWAV/1001_IEO_HAP_LO.wav")
    text(root / "SentenceFilenames.csv", '"Stimulus_Number","Filename"\n1,"1001_IEO_NEU_XX"\n')
    text(
        root / "VideoDemographics.csv",
        '"ActorID","Age","Sex","Race","Ethnicity"\n1001,51,"Male","Caucasian","Not Hispanic"\n',
    )
    return root


def build_fer2013(root):
    faces = [crop(str(number))[..., 1] for number in range(5)] + [np.zeros((48, 48), np.uint8)]
    pixels = [" ".join(map(str, gray.ravel())) for gray in faces]
    usages = ["Training", "Training", "Training", "PublicTest", "PrivateTest", "PrivateTest"]
    table = list(zip("036542", pixels, usages, strict=True))
    text(
        root / "fer2013.csv",
        "emotion,pixels,Usage\n" + "".join(f"{e},{p},{u}\n" for e, p, u in table),
    )
    text(
        root / "icml_face_data.csv",
        "emotion, Usage, pixels\n" + "".join(f"{e},{u},{p}\n" for e, p, u in table),
    )
    text(root / "train.csv", f'emotion,pixels\n0,"{pixels[0]}"\n')
    text(root / "test.csv", f'pixels\n"{pixels[4]}"\n')
    return root


def build_ferplus(root):
    text(
        root / "fer2013new.csv",
        "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,"
        "unknown,NF\n"
        "Training,fer0000000.png,4,0,0,1,3,2,0,0,0,0\n"
        "Training,,0,0,0,0,0,0,0,0,0,10\n"
        "Training,fer0000002.png,1,1,1,0,3,0,0,4,0,0\n"
        "PublicTest,fer0000003.png,0,0,0,0,2,0,0,0,8,0\n"
        "PrivateTest,fer0000004.png,0,10,0,0,0,0,0,0,0,0\n"
        "PrivateTest,fer0000005.png,5,5,0,0,0,0,0,0,0,0\n",
    )
    return build_fer2013(root)


def build_raf_db(root):
    for subset, code in (("basic", 5), ("compound", 11)):
        for name in ("train_00001", "test_0001"):
            still(root / f"{subset}/Image/original/{name}.jpg")
            still(root / f"{subset}/Image/aligned/{name}_aligned.jpg", crop(name, side=100))
        labels = f"train_00001.jpg {code}\r\ntest_0001.jpg 1\r\n"
        text(root / subset / "EmoLabel/list_patition_label.txt", labels)
    return root


def build_raf_db_kaggle(root):
    for split, code, name in (("train", 5, "train_00001"), ("test", 1, "test_0001")):
        still(root / f"DATASET/{split}/{code}/{name}_aligned.jpg", crop(name, side=100))
        text(root / f"{split}_labels.csv", f"image,label\n{name}_aligned.jpg,{code}\n")
    return root


def build_affectnet(root):
    for split, number, code in (("train", 0, "1"), ("train", 3, "7"), ("val", 0, "6")):
        still(root / f"{split}_set/images/{number}.jpg", crop(code))
        for kind, value in (("exp", code), ("val", "-0.5")):
            np.save(text(root / f"{split}_set/annotations/{number}_{kind}.npy"), value)
    return root


def build_full_affectnet(root):
    lines = []
    for code in (2, 8, 10, 4, 5):
        name = f"689/{code:056x}.JPG"
        lines.append(f"{name},4,4,40,40,{';'.join(['1.5'] * 136)},{code},-0.5,0.25\n")
        if code != 4:
            still(root / "Manually_Annotated/Manually_Annotated_Images" / name, crop())
    still(root / f"Automatically_Annotated/Automatically_Annotated_Images/1/{0:056x}.jpg")
    header = "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,"
    header += "expression,valence,arousal\n"
    text(root / "Manually_Annotated_file_lists/training.csv", header + "".join(lines[:4]))
    text(root / "Manually_Annotated_file_lists/validation.csv", lines[4])
    return root


def build_mafw(root):
    labels = ["anger", "anxiety", "helplessness", "disappointment", "neutral"]
    for clip in range(1, 7):
        video(root / f"data/clips/{clip:05d}.mp4")
        frames(root / f"data/frames/{clip:05d}", ["0000.png", "0001.png"], crop())
        text(root / f"data/frames/{clip:05d}/n_frames", "2")
    for fold in range(1, 6):
        for side, clips in (("test", {fold}), ("train", {1, 2, 3, 4, 5} - {fold})):
            listed = "".join(f"{clip:05d}.mp4 {labels[clip - 1]}\n" for clip in clips)
            text(root / f"Train & Test Set/single/no_caption/set_{fold}/{side}.txt", listed)
            for other in ("single/with_caption", "compound/no_caption"):
                text(root / f"Train & Test Set/{other}/set_{fold}/{side}.txt", "00001.mp4 a_b c")
    return root


def build_ferv39k(root):
    for split, clip in (("train", "Action/Happy/0001"), ("test", "Talkshow/Angry/0001")):
        video(root / f"0_7_LabelClips/{clip}.mp4")
        frames(root / "2_ClipsforFaceCrop" / clip, ["00.jpg", "01.jpg"], crop())
        frames(root / "3_ClipsforScenImages" / clip, ["00.jpg", "01.jpg"])
        for listed in (f"All_scenes/{split}_All.csv", f"22_scenes/{split}_Action.csv"):
            text(root / "4_setups" / listed, f"{clip} {clip.split('/')[1]}\r\n")
    return root


def build_dfew(root):
    for clip in range(1, 7):
        video(root / f"Clip/original/{clip}.mp4")
        name = f"{clip:05d}"
        frames(root / "Clip/clip_224x224" / name, [f"{name}_00001.jpg", f"{name}_00002.jpg"])
        frames(root / "Clip/clip_224x224_16f" / name, ["2.jpg", "10.jpg"])
    for fold in range(1, 6):
        for side, clips in (("test", {fold}), ("train", {1, 2, 3, 4, 5} - {fold})):
            listed = "video_name,label\n" + "".join(f"{clip},{clip}\n" for clip in clips)
            text(root / f"EmoLabel_DataSplit/{side}(single-labeled)/set_{fold}.csv", listed)
    return root
