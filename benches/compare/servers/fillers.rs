/// Hands the names of the 100 filler tools to a macro that defines them.
macro_rules! with_fillers {
    ($define:ident) => {
        $define! {
            filler_00 filler_01 filler_02 filler_03 filler_04 filler_05 filler_06
            filler_07 filler_08 filler_09 filler_10 filler_11 filler_12 filler_13
            filler_14 filler_15 filler_16 filler_17 filler_18 filler_19 filler_20
            filler_21 filler_22 filler_23 filler_24 filler_25 filler_26 filler_27
            filler_28 filler_29 filler_30 filler_31 filler_32 filler_33 filler_34
            filler_35 filler_36 filler_37 filler_38 filler_39 filler_40 filler_41
            filler_42 filler_43 filler_44 filler_45 filler_46 filler_47 filler_48
            filler_49 filler_50 filler_51 filler_52 filler_53 filler_54 filler_55
            filler_56 filler_57 filler_58 filler_59 filler_60 filler_61 filler_62
            filler_63 filler_64 filler_65 filler_66 filler_67 filler_68 filler_69
            filler_70 filler_71 filler_72 filler_73 filler_74 filler_75 filler_76
            filler_77 filler_78 filler_79 filler_80 filler_81 filler_82 filler_83
            filler_84 filler_85 filler_86 filler_87 filler_88 filler_89 filler_90
            filler_91 filler_92 filler_93 filler_94 filler_95 filler_96 filler_97
            filler_98 filler_99
        }
    };
}
